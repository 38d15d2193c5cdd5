//! libbloom's remainders with one division for a whole key or batch, where libbloom has one for each bit.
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

use crate::hash::Hash;
use crate::simd::vector_dispatch;

/// `a + i * b` stays below this, so a larger array behaves like one of this size.
pub const REACH: NonZeroU64 = NonZeroU64::new(1 << 40).unwrap();

vector_dispatch! {
    /// Turns each `a` and `b` into its fraction.
    pub fn convert_all(_isa <= AVX512, bits: u64, hashes: &[[u32; 32]; 2], firsts: &mut [u64], steps: &mut [u64]) {
        let reciprocal = Reciprocal::of(bits);
        for (hashes, fractions) in hashes.iter().zip([firsts, steps]) {
            hashes.iter().zip(fractions).for_each(|(&hash, fraction)| *fraction = reciprocal.fraction(hash));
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
