//! The blocked filter: each round picks a 256-bit block, and one bit in each of its eight lanes.

use std::convert::identity;

use super::{Hash, Hasher, Insert, Probe, every_round};
use crate::cells::{Access, Blocks, Cells, Mode};
use crate::cpu::{Isa, Lanes, Pair, Shifts};
use crate::hash::fold::{self, Secret};
use crate::sizing::Plan;
use crate::sizing::blocks::LANES;

/// The odd multipliers of Apache Parquet's split block filter.
const SALTS: [u32; 8] = [
    0x47b6_137b,
    0x4497_4d91,
    0x8824_ad5b,
    0xa2b7_289d,
    0x7054_95c7,
    0x2df1_424b,
    0x9efc_4947,
    0x5c6b_fb31,
];

/// For each lane, a cell number of `width` bits: `(word as u32 * SALTS[lane]) >> (32 - width)`.
/// `widen` gives a constant the type of `words`.
#[inline(always)]
pub(super) fn cell_numbers<I: Isa, V: Shifts>(
    isa: I,
    words: V,
    width: u32,
    widen: impl Fn(I::Lanes) -> V,
) -> V {
    words.mul(widen(isa.lanes(SALTS))).shr(widen(isa.splat(32 - width)))
}

/// Implements what blocked and counting filters share: the hash, the rounds and the choice of block.
macro_rules! rounds_over_blocks {
    () => {
        type Hasher = $crate::hash::fold::Secret;
        const ROUNDS_TO_REJECT: u32 = 1;
        const USES_LANES: bool = true;

        #[inline(always)]
        fn hasher(self, _: u32, secret: Self::Hasher) -> Self::Hasher {
            secret
        }

        #[inline(always)]
        fn rounds(plan: &Plan) -> u32 {
            (plan.hashes / LANES).into()
        }

        #[inline(always)]
        fn later_word(hash: Hash, round: u32) -> u64 {
            $crate::hash::fold::stir(hash.sum(round))
        }

        #[inline(always)]
        fn prefetch(self, word: u64) {
            self.0.prefetch(word);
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

impl<M: Access> Probe for Blocked<'_, M> {
    rounds_over_blocks!();

    #[inline(always)]
    fn test(self, isa: impl Isa, word: u64) -> bool {
        let [block] = self.0.pick(word);
        mask(isa, word).without(block.load(isa)).is_zero()
    }

    #[inline(always)]
    fn misses(self, isa: impl Isa, words: &[u64; 2]) -> [u8; 2] {
        let (&[first, second], words) = (words, isa.splat_low_halves(words));
        let blocks = isa.pair(self.0.pick(first)[0].load(isa), self.0.pick(second)[0].load(isa));
        masks(
            isa,
            words,
            #[inline(always)]
            |lanes| isa.pair(lanes, lanes),
        )
        .misses(blocks)
    }
}

impl<M: Mode> Insert for Blocked<'_, M> {
    const ATOMIC: bool = M::ATOMIC;

    #[inline(always)]
    fn insert(self, isa: impl Isa, rounds: u32, hash: Hash) -> bool {
        every_round::<Self>(
            rounds,
            hash,
            #[inline(always)]
            |word| {
                let ([block], mask) = (self.0.pick(word), mask(isa, word));
                mask.without(block.update(
                    isa,
                    #[inline(always)]
                    |lanes| lanes.or(mask),
                ))
                .is_zero()
            },
        )
    }
}

/// With a wide secret, the step between rounds is a second hash of the key.
impl Hasher for Secret {
    #[inline(always)]
    fn hash(self, key: &[u8], _: impl FnOnce(u64) -> bool) -> Option<Hash> {
        let step = if self.is_wide() { second_hash(key, self) } else { fold::FIXED_STEP };
        Some(Hash { first: fold::finish(fold::digest(key, self)), step })
    }

    #[inline(always)]
    fn quick_hash(self, key: &[u8]) -> Option<Hash> {
        if key.len() <= 32 && !self.is_wide() { self.hash(key, |_| true) } else { None }
    }

    #[inline(always)]
    fn hash_all<'k>(
        self,
        keys: impl Iterator<Item = &'k [u8]> + Clone,

        firsts: &mut [u64],
        steps: &mut [u64],
    ) {
        let (mut secret, mut hashes, mut next) = (self, firsts, self.is_wide().then_some(steps));
        loop {
            for (key, hash) in keys.clone().zip(&mut *hashes) {
                *hash = fold::digest(key, secret);
            }
            for hash in hashes {
                *hash = fold::finish(*hash);
            }
            let Some(steps) = next.take() else { return };
            (secret, hashes) = (self.second(), steps);
        }
    }
}

#[inline(never)]
fn second_hash(key: &[u8], secret: Secret) -> u64 {
    fold::finish(fold::digest(key, secret.second()))
}
