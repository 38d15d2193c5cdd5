//! The blocked filter: each round picks a 256-bit block, and one bit in each of its eight lanes.

use std::convert::identity;

use super::{Add, Check, Hash, Insert, Probe, single};
use crate::cells::{Access, Blocks, Cells, Mode};
use crate::cpu::{Isa, Lanes, Pair, Shifts};
use crate::hash::fold::Secret;

/// The odd multipliers of Apache Parquet's split block filter.
const SALTS: [u32; 8] =
    [0x47b6_137b, 0x4497_4d91, 0x8824_ad5b, 0xa2b7_289d, 0x7054_95c7, 0x2df1_424b, 0x9efc_4947, 0x5c6b_fb31];

/// For each lane, a cell number of `width` bits: `(word as u32 * SALTS[lane]) >> (32 - width)`.
/// `widen` gives a constant the type of `words`.
#[inline(always)]
pub(super) fn cell_numbers<I: Isa, V: Shifts>(isa: I, words: V, width: u32, widen: impl Fn(I::Lanes) -> V) -> V {
    words.mul(widen(isa.lanes(SALTS))).shr(widen(isa.splat(32 - width)))
}

/// Implements what blocked and counting filters share: the hash, the rounds and the choice of block.
macro_rules! rounds_over_blocks {
    () => {
        type Hasher = $crate::hash::fold::Secret;
        const ROUNDS_TO_REJECT: u32 = 1;

        #[inline(always)]
        fn hasher(self, secret: Self::Hasher) -> Self::Hasher {
            secret
        }

        #[inline(always)]
        fn later_word(hash: Hash, round: u32) -> u64 {
            $crate::hash::fold::stir(hash.sum(round))
        }

        #[inline(always)]
        fn prefetch(self, word: u64) {
            self.0.prefetch(word);
        }

        #[inline(always)]
        fn check_key(self, rounds: u32, secret: Self::Hasher, key: &[u8]) -> i32 {
            single::run(Check, self, rounds, secret, key)
        }
    };
}
pub(super) use rounds_over_blocks;

#[derive(Clone, Copy)]
pub struct Blocked<'a, M>(Blocks<'a, M, 1>);

impl<'a, M: Access> Blocked<'a, M> {
    #[inline(always)]
    pub fn new(cells: Cells<'a, M>) -> Option<Self> {
        Blocks::new(cells).map(Self)
    }
}

#[inline(always)]
fn masks<I: Isa, V: Shifts>(isa: I, words: V, widen: impl Fn(I::Lanes) -> V) -> V {
    widen(isa.splat(1)).shl(cell_numbers(isa, words, 5, widen))
}

#[inline(always)]
fn mask<I: Isa>(isa: I, word: u64) -> I::Lanes {
    masks(isa, isa.splat(word as u32), identity)
}

#[inline(always)]
fn two_masks<I: Isa>(isa: I, words: &[u64; 2]) -> I::Pair {
    masks(
        isa,
        isa.splat_low_halves(words),
        #[inline(always)]
        |lanes| isa.pair(lanes, lanes),
    )
}

impl<M: Access> Probe for Blocked<'_, M> {
    rounds_over_blocks!();

    #[inline(always)]
    fn test(self, isa: impl Isa, word: u64) -> bool {
        let [block] = self.0.pick(word);
        mask(isa, word).without(block.load(isa)).is_zero()
    }

    #[inline(always)]
    fn misses(self, isa: impl Isa, words: &[u64; 2]) -> [u8; 2] {
        let blocks = isa.pair(self.0.pick(words[0])[0].load(isa), self.0.pick(words[1])[0].load(isa));
        two_masks(isa, words).misses(blocks)
    }
}

impl<M: Mode> Blocked<'_, M> {
    /// Returns the block as it was.
    #[inline(always)]
    fn or<I: Isa>(self, isa: I, word: u64, mask: I::Lanes) -> I::Lanes {
        self.0.pick(word)[0].update(
            isa,
            #[inline(always)]
            |lanes| lanes.or(mask),
        )
    }
}

impl<M: Mode> Insert for Blocked<'_, M> {
    const PAIRS_PAY: bool = !M::ATOMIC;

    #[inline(always)]
    fn set(self, isa: impl Isa, word: u64) -> bool {
        isa.compactly(
            #[inline(always)]
            move || {
                let mask = mask(isa, word);
                mask.without(self.or(isa, word, mask)).is_zero()
            },
        )
    }

    #[inline(always)]
    fn set_two(self, isa: impl Isa, words: &[u64; 2]) -> [u8; 2] {
        let masks = two_masks(isa, words);
        let [first, second] = masks.halves();
        masks.misses(isa.pair(self.or(isa, words[0], first), self.or(isa, words[1], second)))
    }

    #[inline(always)]
    fn add_key(self, rounds: u32, secret: Secret, key: &[u8]) -> i32 {
        single::run(Add, self, rounds, secret, key)
    }
}
