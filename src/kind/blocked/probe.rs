//! A blocked filter's lookup and add.
//!
//! ```text
//! for each round:
//!     word  = the hash's word for this round
//!     block = blocks[fastrange(word, number of blocks)]
//!     mask  = 1 << ((word as u32 * SALTS[lane]) >> 27), in each of eight lanes
//!     the key is absent if the block lacks a bit of the mask
//! ```

use core::convert::identity;

use crate::array::{Blocks, Stores};
use crate::hash::{Hash, Hashes};
use crate::kind::rounds::{self, Rounds};
use crate::kind::{Add, Operation, Probe};
use crate::simd::{Isa, Lanes, Shifts, TwoKeys, opaque};
use crate::sys::Restartable;

/// The odd multipliers of Apache Parquet's split block filter.
pub const SALTS: [u32; 8] =
    [0x47b6_137b, 0x4497_4d91, 0x8824_ad5b, 0xa2b7_289d, 0x7054_95c7, 0x2df1_424b, 0x9efc_4947, 0x5c6b_fb31];

/// `V` has the lanes of one word or of two, and `spread` gives a constant that type.
#[inline(always)]
fn masks<I: Isa, V: Shifts>(isa: I, words: V, spread: impl Fn(I::Lanes) -> V) -> V {
    spread(isa.splat(1)).shl(words.mul(spread(isa.lanes(SALTS))).shr(spread(isa.splat(27))))
}

#[inline(always)]
pub fn mask<I: Isa>(isa: I, word: u64) -> I::Lanes {
    masks(isa, isa.splat(word as u32), identity)
}

impl<S: Copy> Rounds for Blocks<'_, S, 1> {
    #[inline(always)]
    fn passes(self, isa: impl Isa, word: u64) -> bool {
        let block = self.pick(word).vector(0);
        if isa.is_portable() {
            // Without a vector shift, testing each bit takes fewer instructions than making the mask.
            return (0..8)
                .fold(1, |all, lane| all & block.lane(lane) >> ((word as u32).wrapping_mul(SALTS[lane]) >> 27))
                != 0;
        }
        mask(isa, word).without(block.load(isa)).is_zero()
    }

    #[inline(always)]
    fn misses(self, isa: impl Isa, words: &[u64; 2]) -> [u8; 2] {
        two_masks(isa, words)
            .misses(isa.join(self.pick(words[0]).vector(0).load(isa), self.pick(words[1]).vector(0).load(isa)))
    }
}

impl<S: Copy> Probe<S> for Blocks<'_, S, 1> {
    const GAINS_FROM_AVX512: bool = true;

    #[inline(always)]
    fn contains(self, isa: impl Isa, rounds: u32, hash: Hash) -> bool {
        rounds::contains(isa, self, rounds, hash)
    }

    #[inline(always)]
    fn insert(self, isa: impl Isa, rounds: u32, hash: Hash) -> bool
    where
        S: Stores,
    {
        isa.compactly(
            #[inline(always)]
            move || insert_hash(isa, self, None, rounds, hash),
        )
    }

    #[inline(always)]
    fn prefetch(self, _: u32, hash: Hash, round: u32) {
        self.pick(hash.word(round)).vector(0).prefetch();
    }

    #[inline(always)]
    fn contains_all(self, isa: impl Isa, rounds: u32, hashes: Hashes<'_>, answers: &mut [bool]) {
        rounds::contains_all(isa, self, rounds, hashes, answers);
    }

    /// With one round and plain stores, it makes the masks of two keys at a time.
    #[inline(always)]
    fn insert_all(self, isa: impl Isa, rounds: u32, hashes: Hashes<'_>, answers: &mut [bool])
    where
        S: Stores,
    {
        if isa.is_portable() || S::ATOMIC || rounds > 2 {
            return Add.each(isa, self, rounds, hashes, answers);
        }
        let thread = Restartable::this_thread();
        let thread = thread.as_ref();
        if rounds == 2 {
            for (hash, answer) in hashes.iter().zip(answers) {
                *answer = insert_hash(isa, self, thread, 2, hash);
            }
            return;
        }
        let ((twos, odd), (two_answers, odd_answer)) = (hashes.firsts.as_chunks(), answers.as_chunks_mut());
        for (words, answers) in twos.iter().zip(two_answers) {
            let [first, second] = two_masks(isa, words).halves();
            *answers = [
                insert(isa, self, thread, 1, |_| (words[0], first)),
                insert(isa, self, thread, 1, |_| (words[1], second)),
            ];
        }
        if let (&[word], [answer]) = (odd, odd_answer) {
            *answer = self.insert(isa, 1, word.into());
        }
    }
}

#[inline(always)]
fn two_masks<I: Isa>(isa: I, words: &[u64; 2]) -> I::TwoKeys {
    masks(
        isa,
        isa.splat_low_halves(words),
        #[inline(always)]
        |lanes| isa.join(lanes, lanes),
    )
}

#[inline(always)]
fn insert_hash(
    isa: impl Isa,
    blocks: Blocks<'_, impl Stores, 1>,
    thread: Option<&Restartable>,
    rounds: u32,
    hash: Hash,
) -> bool {
    insert(
        isa,
        blocks,
        thread,
        rounds,
        #[inline(always)]
        |round| (hash.word(round), mask(isa, hash.word(round))),
    )
}

/// `cells` gives a round's word and mask. A present key writes nothing.
///
/// The first block that lacks a bit is written last, and the key is new if that write changes it.
/// So of several threads that add one key, the first to finish is the only one told that it is new.
#[inline(always)]
fn insert<I: Isa>(
    isa: I,
    blocks: Blocks<'_, impl Stores, 1>,
    thread: Option<&Restartable>,
    rounds: u32,
    cells: impl Fn(u32) -> (u64, I::Lanes),
) -> bool {
    let mut round = 0;
    let (deciding, seen, mut wanted) = loop {
        let (word, mask) = cells(round);
        let block = blocks.pick(word).vector(0);
        let seen = block.load(isa);
        round += 1;
        if !mask.without(seen).is_zero() {
            break (block, seen, mask);
        } else if round >= rounds {
            // If LLVM sees that the answer is the test above, it takes six more instructions for that.
            return opaque(1) != 0;
        }
    };
    for round in round..rounds {
        let (word, mask) = cells(round);
        match blocks.pick(word).vector(0) {
            block if block == deciding => wanted = wanted.or(mask),
            block => _ = block.set_bits(isa, thread, block.load(isa), mask),
        }
    }
    !deciding.set_bits(isa, thread, seen, wanted)
}
