//! One bit at a time, on any CPU and at any size, with one division for a whole key or batch.
//!
//! `a / m` and `b / m` are kept as 64-bit binary fractions, where `m` is the number of bits. Their
//! whole parts fall off the top, so sums of them wrap just as remainders do:
//!
//! ```text
//! (a + i * b) % m = fastrange(fraction(a) + i * fraction(b), m)
//! ```
//!
//! Why that is exact. A fraction is never too small, and is too large by at most 259 units of 2^-64.
//! A sum of 255 is then too large by under 2^17 units, while a bit of the array spans at least 2^24.

use core::num::NonZeroU64;

use super::stride::Stride;
use crate::array::{Bit, Bits, Stores, Turn};
use crate::hash::{Hash, Hashes};
use crate::kind::rounds::{self, Rounds};
use crate::kind::{Add, Operation, Probe};
use crate::simd::{Isa, dispatch, opaque};

/// `a + i * b` stays below this, so a larger array behaves like one of this size.
const REACH: NonZeroU64 = NonZeroU64::new(1 << 40).unwrap();

/// A probe whose [`Hash`] is the two fractions.
#[derive(Clone, Copy)]
pub struct Fractions<'a, S>(pub Bits<'a, S>);

impl<'a, S: Copy> Fractions<'a, S> {
    #[inline(always)]
    fn bit(self, fraction: u64) -> Bit<'a, S> {
        self.0.at_most(REACH).pick(fraction)
    }

    /// The bit at `hash.first`, which then moves on.
    #[inline(always)]
    fn next(self, hash: &mut Hash) -> Bit<'a, S> {
        let bit = self.bit(hash.first);
        // Keeps LLVM from vectorizing the loops over this, which makes them slower.
        hash.first = opaque(hash.first.wrapping_add(hash.step));
        bit
    }

    /// The first bit that is missing is set last, and the key is new if this call is the one to set
    /// it. So of several threads that add one key, only the first to finish is told that it is new.
    #[inline(always)]
    fn insert_atomically(self, turn: &Turn, hashes: u32, hash: Hash) -> bool
    where
        S: Stores,
    {
        let (mut deciding, mut ahead) = (None::<Bit<'a, S>>, hash);
        for first in (0..hashes).step_by(32) {
            // A branch on each bit would be mispredicted half of the time, so they go into a mask.
            let mut missing = 0_u32;
            for place in 0..(hashes - first).min(32) {
                missing |= u32::from(!self.next(&mut ahead).get() & 1) << place;
            }
            while missing != 0 {
                let bit = self.bit(hash.sum(first + missing.trailing_zeros()));
                if deciding.get_or_insert(bit).number() != bit.number() {
                    bit.set(turn);
                }
                missing &= missing - 1;
            }
        }
        deciding.is_none_or(|bit| bit.was_set_meanwhile(turn))
    }
}

impl<S: Copy> Rounds for Fractions<'_, S> {
    #[inline(always)]
    fn word(hash: Hash, round: u32) -> u64 {
        hash.sum(round)
    }

    #[inline(always)]
    fn passes(self, _: impl Isa, fraction: u64) -> bool {
        self.bit(fraction).get() & 1 != 0
    }
}

impl<S: Copy> Probe<S> for Fractions<'_, S> {
    #[inline(always)]
    fn prefetch(self, _: u32, hash: Hash, round: u32) {
        self.bit(hash.sum(round)).prefetch();
    }

    #[inline(always)]
    fn contains(self, _: impl Isa, mut hashes: u32, mut hash: Hash) -> bool {
        let mut all_set = |count| (0..count).fold(1, |all, _| all & self.next(&mut hash).get()) != 0;
        // One bit passes half of the absent keys, which no predictor can guess. Four pass 6%.
        while hashes > 4 {
            if !all_set(4) {
                return false;
            }
            hashes -= 4;
        }
        all_set(hashes)
    }

    #[inline(always)]
    fn insert(self, isa: impl Isa, hashes: u32, mut hash: Hash) -> bool
    where
        S: Stores,
    {
        let turn = &self.0.turn();
        if S::ATOMIC {
            return self.insert_atomically(turn, hashes, hash);
        }
        let present = self.contains(isa, hashes, hash);
        if !present {
            (0..hashes).for_each(|_| self.next(&mut hash).set(turn));
        }
        present
    }

    /// One turn serves all keys.
    #[inline(always)]
    fn insert_all(self, isa: impl Isa, hashes: u32, keys: Hashes<'_>, answers: &mut [bool])
    where
        S: Stores,
    {
        if !S::ATOMIC {
            return Add.each(isa, self, hashes, keys, answers);
        }
        let turn = &self.0.turn();
        for (hash, answer) in keys.iter().zip(answers) {
            *answer = match Stride::new(isa, self.0) {
                Some(stride) => {
                    // The remainders of `a` and `b` pick the same bits as they do.
                    let [first, step] = [hash.first, hash.step].map(|fraction| self.bit(fraction).number());
                    stride.insert_atomically(isa, turn, hashes, Hash { first, step })
                }
                None => self.insert_atomically(turn, hashes, hash),
            };
        }
    }

    #[inline(always)]
    fn contains_all(self, isa: impl Isa, hashes: u32, keys: Hashes<'_>, answers: &mut [bool]) {
        rounds::contains_all(isa, self, hashes, keys, answers);
    }
}

dispatch! {
    /// Turns each `a` and `b` into its fraction.
    pub fn convert_all(_isa <= AVX512, bits: u64, firsts: &mut [u64], steps: &mut [u64]) {
        let reciprocal = Reciprocal::of(bits);
        for (first, step) in firsts.iter_mut().zip(steps) {
            Hash { first: *first, step: *step } = reciprocal.hash(*first as u32, *step as u32);
        }
    }
}

#[derive(Clone, Copy)]
pub struct Reciprocal {
    bits: u64,
    /// `2^64 / bits`, too small by at most 1.
    whole: u64,
}

impl Reciprocal {
    #[inline(always)]
    pub fn of(bits: u64) -> Self {
        let bits = bits.clamp(1, REACH.get());
        Self { bits, whole: u64::MAX / bits }
    }

    #[inline(always)]
    pub fn hash(self, a: u32, b: u32) -> Hash {
        Hash { first: self.fraction(a), step: self.fraction(b) }
    }

    /// Whether [`Reciprocal::rough_hash`] will do.
    #[inline(always)]
    pub fn is_exact_in_64_bits(bits: u64, hashes: u32) -> bool {
        bits < 1 << 32 && bits * u64::from(hashes) < 1 << 32
    }

    /// Lemire's fastmod, at a third of the instructions. A sum is too large by under `hashes * 2^32`
    /// units, and a bit of the array spans `2^64 / bits`.
    #[inline(always)]
    pub fn rough_hash(self, a: u32, b: u32) -> Hash {
        let fraction = |hash| self.whole.wrapping_add(1).wrapping_mul(u64::from(hash));
        Hash { first: fraction(a), step: fraction(b) }
    }

    /// `hash * 2^64 / bits`, from 96 bits of the reciprocal: `whole`, and `fine` after its point.
    #[inline(always)]
    fn fraction(self, hash: u32) -> u64 {
        let remainder = self.whole.wrapping_mul(self.bits).wrapping_neg();
        let (hash, fine) = (u64::from(hash), (remainder * self.whole) >> 32);
        let more_than_truncation_loses = 3 + (self.bits >> 32);
        hash.wrapping_mul(self.whole).wrapping_add((hash * fine) >> 32).wrapping_add(more_than_truncation_loses)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fractions_give_the_exact_remainder_at_every_size() {
        let mut random = fastrand::Rng::with_seed(2);
        for _ in 0..200_000 {
            let power = 1_u64 << random.u32(1..=40);
            let bits = [power - 1, power, (power + 1).min(REACH.get()), random.u64(1..=power)][random.usize(..4)];
            let near_multiple = (random.u64(..1 << 32) / bits * bits) as u32;
            let mut hash =
                || [0, u32::MAX, near_multiple, near_multiple.wrapping_sub(1), random.u32(..)][random.usize(..5)];
            let (a, b, reciprocal) = (hash(), hash(), Reciprocal::of(bits));
            for round in [0_u32, 1, 2, 6, 49, 254] {
                let bit = (u128::from(reciprocal.hash(a, b).sum(round)) * u128::from(bits)) >> 64;
                let remainder = (u64::from(a) + u64::from(round) * u64::from(b)) % bits;
                assert_eq!(bit as u64, remainder, "{a} + {round} * {b} mod {bits}");
                if Reciprocal::is_exact_in_64_bits(bits, round + 1) {
                    assert_eq!(crate::array::fastrange(reciprocal.rough_hash(a, b).sum(round), bits), remainder);
                }
            }
        }
    }
}
