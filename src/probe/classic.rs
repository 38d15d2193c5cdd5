//! libbloom's probes: round `i` is bit `(a + i * b) % bits`, found here without a division for each.

use std::num::NonZeroU64;

use super::{Hash, Hasher, Insert, Probe, classic_key};
use crate::cells::{Bits, Cells, Mode};
use crate::cpu::{Isa, dispatch};
use crate::hash::fold::Secret;
use crate::hash::murmur_lanes;

/// `a + i * b` stays below this, so a larger array behaves like one of this size.
const REACH: NonZeroU64 = NonZeroU64::new(1 << 40).unwrap();

#[derive(Clone, Copy)]
pub struct Classic<'a, M>(pub(super) Bits<'a, M>);

impl<'a, M: Copy> Classic<'a, M> {
    #[inline(always)]
    pub fn new(cells: Cells<'a, M>, bits: u64) -> Option<Self> {
        Bits::new(cells, bits).map(Self)
    }

    #[inline(always)]
    pub(super) fn reachable(self) -> Bits<'a, M> {
        self.0.at_most(REACH)
    }
}

impl<M: Copy> Probe for Classic<'_, M> {
    type Hasher = Murmur;
    const ROUNDS_TO_REJECT: u32 = 2;

    #[inline(always)]
    fn hasher(self, _: Secret) -> Murmur {
        Murmur { bits: self.reachable().count() }
    }

    #[inline(always)]
    fn later_word(hash: Hash, round: u32) -> u64 {
        hash.sum(round)
    }

    #[inline(always)]
    fn prefetch(self, word: u64) {
        self.reachable().prefetch(word);
    }

    #[inline(always)]
    fn test(self, _: impl Isa, word: u64) -> bool {
        self.reachable().get(word) & 1 != 0
    }

    #[inline(always)]
    fn check_key(self, rounds: u32, _: Secret, key: &[u8]) -> i32 {
        classic_key::check(self, rounds, key)
    }
}

impl<M: Mode> Insert for Classic<'_, M> {
    #[inline(always)]
    fn set(self, _: impl Isa, word: u64) -> bool {
        self.reachable().set(word) & 1 != 0
    }

    #[inline(always)]
    fn add_key(self, rounds: u32, _: Secret, key: &[u8]) -> i32 {
        classic_key::add(self, rounds, key)
    }
}

/// Gives `a / bits` and `b / bits` as 64-bit fractions. Sums of those wrap just as remainders do.
#[derive(Clone, Copy)]
pub struct Murmur {
    bits: u64,
}

impl Hasher for Murmur {
    #[inline(always)]
    fn hash_all<'k>(self, keys: impl Iterator<Item = &'k [u8]> + Clone, firsts: &mut [u64], steps: &mut [u64]) {
        murmur_lanes::pairs(keys, firsts, steps);
        to_fractions(self.bits, firsts, steps);
    }

    #[inline(always)]
    fn hash_all_of_len<const LEN: usize>(self, keys: &[[u8; LEN]], firsts: &mut [u64], steps: &mut [u64]) {
        murmur_lanes::pairs_of_len(keys, firsts, steps);
        to_fractions(self.bits, firsts, steps);
    }
}

dispatch! {
    fn to_fractions(_isa <= WIDE, bits: u64, firsts: &mut [u64], steps: &mut [u64]) {
        let reciprocal = Reciprocal::of(bits);
        for (first, step) in firsts.iter_mut().zip(steps) {
            Hash { first: *first, step: *step } = reciprocal.hash(*first as u32, *step as u32);
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Reciprocal {
    bits: u64,
    /// `2^64 / bits`, too small by at most 1.
    whole: u64,
}

impl Reciprocal {
    #[inline(always)]
    pub fn of(bits: u64) -> Self {
        Self { bits, whole: u64::MAX / bits.max(1) }
    }

    #[inline(always)]
    pub fn hash(self, a: u32, b: u32) -> Hash {
        Hash { first: self.fraction(a), step: self.fraction(b) }
    }

    /// Uses 32 more bits of the reciprocal, and is too large by at most 259. A sum of 255 is off by
    /// under 2^17, and one bit of the array spans at least 2^24.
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
            }
        }
    }
}
