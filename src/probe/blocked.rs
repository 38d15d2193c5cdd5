//! The blocked filter: each round picks a 256-bit block, and one bit in each of its eight lanes.

use super::{Hash, Hasher, Insert, Probe};
use crate::cells::{Access, Blocks, Cells, Mode};
use crate::cpu::{Isa, Lanes};
use crate::hash::fold::{self, Secrets};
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
#[inline(always)]
pub(super) fn cell_numbers<I: Isa>(isa: I, word: u64, width: u32) -> I::Lanes {
    isa.splat(word as u32).mul(isa.lanes(SALTS)).shr(isa.splat(32 - width))
}

/// Implements what blocked and counting filters share: the hash, the rounds and the choice of block.
macro_rules! rounds_over_blocks {
    () => {
        type Hasher = $crate::probe::blocked::Fold;
        const ROUNDS_PER_BRANCH: u32 = 1;
        const ROUNDS_TO_REJECT: u32 = 1;

        #[inline(always)]
        fn hasher(self, plan: &Plan) -> Self::Hasher {
            $crate::probe::blocked::Fold(plan.secrets[0], plan.secrets[1])
        }

        #[inline(always)]
        fn rounds(plan: &Plan) -> u32 {
            (plan.hashes / LANES).into()
        }

        #[inline(always)]
        fn later_word(hash: Hash, round: u32) -> u64 {
            $crate::hash::fold::stir(hash.first.wrapping_add(hash.step.wrapping_mul(round.into())))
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
fn mask<I: Isa>(isa: I, word: u64) -> I::Lanes {
    isa.splat(1).shl(cell_numbers(isa, word, 5))
}

impl<M: Access> Probe for Blocked<'_, M> {
    rounds_over_blocks!();

    #[inline(always)]
    fn test(self, isa: impl Isa, word: u64) -> bool {
        let [block] = self.0.pick(word);
        mask(isa, word).without(block.load(isa)).is_zero()
    }
}

impl<M: Mode> Insert for Blocked<'_, M> {
    #[inline(always)]
    fn insert(self, isa: impl Isa, word: u64) -> bool {
        let ([block], mask) = (self.0.pick(word), mask(isa, word));
        mask.without(block.update(
            isa,
            #[inline(always)]
            |lanes| lanes.or(mask),
        ))
        .is_zero()
    }
}

/// The two [`Secrets`]. With a second one, the step between rounds is a second hash of the key.
#[derive(Clone, Copy)]
pub struct Fold(pub u64, pub u64);

impl Hasher for Fold {
    #[inline(always)]
    fn hash(self, key: &[u8]) -> Hash {
        let first = fold::finish(fold::digest(key, self.0));
        Hash { first, step: if self.1 == 0 { fold::FIXED_STEP } else { second_hash(key, self.1) } }
    }

    #[inline(always)]
    fn quick_hash(self, key: &[u8]) -> Option<Hash> {
        if self.1 == 0 && key.len() <= 32 { Some(self.hash(key)) } else { None }
    }

    #[inline(always)]
    fn hash_all<'k>(
        self,
        keys: impl Iterator<Item = &'k [u8]> + Clone,
        firsts: &mut [u64],
        steps: &mut [u64],
    ) {
        // The steps start as the fixed one, which serves unless there is a second secret.
        let secrets: Secrets = [self.0, self.1];
        for (secret, hashes) in
            secrets.into_iter().zip([firsts, steps]).take(if self.1 == 0 { 1 } else { 2 })
        {
            for (key, hash) in keys.clone().zip(&mut *hashes) {
                *hash = fold::digest(key, secret);
            }
            for hash in hashes {
                *hash = fold::finish(*hash);
            }
        }
    }
}

#[inline(never)]
fn second_hash(key: &[u8], secret: u64) -> u64 {
    fold::finish(fold::digest(key, secret))
}
