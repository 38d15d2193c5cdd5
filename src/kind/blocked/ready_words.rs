//! The probe of a batch, for one or two rounds. The word of each round is made once, when the key is hashed.

use super::probe::{insert, passes, place, two_masks};
use crate::array::{Blocks, Stores};
use crate::hash::{Hash, Hashes};
use crate::kind::{Add, Check, Operation, Probe};
use crate::simd::{Isa, TwoKeys, level, opaque_ref};

/// Its [`Hash`] holds the word of round 0 as `first`, and that of round 1 as `step`.
#[derive(Clone, Copy)]
pub struct ReadyWords<'a, S>(pub(super) Blocks<'a, S, 1>);

impl<S: Copy> ReadyWords<'_, S> {
    /// Returns a bit for each word whose block has its mask. Two keys share a register where the CPU has such.
    #[inline(always)]
    fn eight_pass<I: Isa>(self, isa: I, words: &[u64; 8]) -> u8 {
        // Through a second reference, the words reach the vectors straight from memory.
        let (pairs, pairs_again) = (words.as_chunks::<2>().0, opaque_ref(words).as_chunks().0);
        let mut lacking = [isa.join(isa.splat(0), isa.splat(0)); 4];
        for ((&[low, high], again), lacking) in pairs.iter().zip(pairs_again).zip(&mut lacking) {
            let seen = isa.join(self.0.pick(low).vector(0).load(isa), self.0.pick(high).vector(0).load(isa));
            *lacking = two_masks(isa, again).without(seen);
        }
        TwoKeys::zero_halves(lacking)
    }
}

impl<S: Copy> Probe<S> for ReadyWords<'_, S> {
    const LEVEL: u8 = level::AVX512;

    #[inline(always)]
    fn prepare(self, rounds: u32, firsts: &[u64], seconds: &mut [u64]) {
        if rounds == 2 {
            firsts.iter().zip(seconds).for_each(|(&first, second)| *second = Hash::from(first).word(1));
        }
    }

    #[inline(always)]
    fn prefetch_all(self, _: u32, hashes: Hashes<'_>, depth: u32) {
        for words in [hashes.firsts, hashes.steps].into_iter().take(depth as usize) {
            let (eights, rest) = words.as_chunks::<8>();
            eights.iter().for_each(|eight| eight.iter().for_each(|&word| self.0.prefetch_block(word)));
            rest.iter().for_each(|&word| self.0.prefetch_block(word));
        }
    }

    #[inline(always)]
    fn contains(self, isa: impl Isa, rounds: u32, hash: Hash) -> bool {
        passes(isa, self.0, hash.first) && (rounds == 1 || passes(isa, self.0, hash.step))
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
            |round| place(isa, self.0, if round == 0 { hash.first } else { hash.step }),
            |_, _| true,
        )
    }

    #[inline(always)]
    fn contains_all(self, isa: impl Isa, rounds: u32, hashes: Hashes<'_>) -> u64 {
        let ((eights, firsts), (second_eights, steps)) = (hashes.firsts.as_chunks(), hashes.steps.as_chunks());
        let mut found = 0;
        for (number, (firsts, seconds)) in eights.iter().zip(second_eights).enumerate() {
            let mut eight = self.eight_pass(isa, firsts);
            if rounds == 2 && eight != 0 {
                eight &= self.eight_pass(isa, seconds);
            }
            found |= u64::from(eight) << (8 * number % 64);
        }
        found | Check.each(isa, self, rounds, Hashes { firsts, steps }) << (8 * eights.len() % 64)
    }

    /// Each number of rounds gets a loop of its own.
    #[inline(always)]
    fn insert_all(self, isa: impl Isa, rounds: u32, hashes: Hashes<'_>) -> u64
    where
        S: Stores,
    {
        if rounds == 1 { Add.each(isa, self, 1, hashes) } else { Add.each(isa, self, 2, hashes) }
    }
}
