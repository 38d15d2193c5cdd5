//! A blocked filter's lookup and add.
//!
//! ```text
//! for each round:
//!     word  = the hash's word for this round
//!     block = blocks[fastrange(word, number of blocks)]
//!     mask  = 1 << ((word as u32 * SALTS[lane]) >> 27), in each of eight lanes
//!     the key is absent if the block lacks a bit of the mask
//! ```

use crate::array::{Blocks, Stores, Vector};
use crate::hash::Hash;
use crate::kind::Probe;
use crate::simd::{Isa, Lanes, Shifts, opaque};

/// The odd multipliers of Apache Parquet's split block filter.
pub const SALTS: [u32; 8] =
    [0x47b6_137b, 0x4497_4d91, 0x8824_ad5b, 0xa2b7_289d, 0x7054_95c7, 0x2df1_424b, 0x9efc_4947, 0x5c6b_fb31];

/// `V` has the lanes of one word or of two, and so have the constants.
#[inline(always)]
fn masks<V: Shifts>(words: V, [ones, salts, shifts]: [V; 3]) -> V {
    ones.shl(words.mul(salts).shr(shifts))
}

#[inline(always)]
pub fn mask<I: Isa>(isa: I, word: u64) -> I::Lanes {
    masks(isa.splat(word as u32), [isa.splat(1), isa.lanes(SALTS), isa.splat(27)])
}

#[inline(always)]
pub(super) fn two_masks<I: Isa>(isa: I, words: &[u64; 2]) -> I::TwoKeys {
    let [ones, salts, shifts] = [isa.splat(1), isa.lanes(SALTS), isa.splat(27)];
    masks(isa.splat_low_halves(words), [isa.join(ones, ones), isa.join(salts, salts), isa.join(shifts, shifts)])
}

#[inline(always)]
pub(super) fn place<'a, I: Isa, S: Copy>(isa: I, blocks: Blocks<'a, S, 1>, word: u64) -> (Vector<'a, S>, I::Lanes) {
    (blocks.pick(word).vector(0), mask(isa, word))
}

/// Whether the block that `word` picks has all bits of its mask.
#[inline(always)]
pub(super) fn passes(isa: impl Isa, blocks: Blocks<'_, impl Copy, 1>, word: u64) -> bool {
    let block = blocks.pick(word).vector(0);
    if isa.is_portable() {
        // Without a vector shift, testing each bit takes fewer instructions than making the mask.
        let bit = |lane| block.lane(lane) >> ((word as u32).wrapping_mul(SALTS[lane]) >> 27);
        return (0..8).fold(1, |all, lane| all & bit(lane)) != 0;
    }
    mask(isa, word).without(block.load(isa)).is_zero()
}

/// Returns whether the key seemed present. `place` gives the block and the mask of a round.
///
/// A present key writes nothing. Otherwise the first block that lacks a bit is written last, and the key is
/// new if that write changes it. So of several threads that add one key, only the first to finish is told
/// that it is new. If another writer gets there first, `is_same_key` decides, from the block and what it would have become.
#[inline(always)]
pub fn insert<'a, I: Isa, S: Stores>(
    isa: I,
    rounds: u32,
    place: impl Fn(u32) -> (Vector<'a, S>, I::Lanes),
    is_same_key: impl Fn(Vector<'a, S>, I::Lanes) -> bool,
) -> bool {
    let mut round = 0;
    let (deciding, seen, mut wanted) = loop {
        let (block, mask) = place(round);
        let seen = block.load(isa);
        round += 1;
        if !mask.without(seen).is_zero() {
            break (block, seen, mask);
        } else if round >= rounds {
            // If LLVM sees that the answer is the test above, it takes six more instructions for that test.
            return opaque(1) != 0;
        }
    };
    for round in round..rounds {
        match place(round) {
            (block, mask) if block == deciding => wanted = wanted.or(mask),
            (block, mask) => _ = block.set_bits(isa, block.load(isa), mask),
        }
    }
    !deciding.set_bits(isa, seen, wanted) && is_same_key(deciding, seen.or(wanted))
}

impl<S: Copy> Probe<S> for Blocks<'_, S, 1> {
    #[inline(always)]
    fn prefetch(self, _: u32, hash: Hash, depth: u32) {
        self.prefetch_block(hash.first);
        (1..depth).for_each(|round| self.prefetch_block(hash.word(round)));
    }

    #[inline(always)]
    fn contains(self, isa: impl Isa, rounds: u32, hash: Hash) -> bool {
        let (mut word, mut round) = (hash.first, 1);
        while round < rounds {
            if !passes(isa, self, word) {
                return false;
            }
            (word, round) = (hash.word(round), round + 1);
        }
        passes(isa, self, word)
    }

    #[inline(always)]
    fn insert(self, isa: impl Isa, rounds: u32, hash: Hash) -> bool
    where
        S: Stores,
    {
        insert(
            isa,
            rounds,
            #[inline(always)]
            |round| place(isa, self, hash.word(round)),
            |_, _| true,
        )
    }
}
