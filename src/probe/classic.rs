//! libbloom's probes: round `i` is bit `(a + i * b) % bits`, found here without a division for each.

use std::num::NonZeroU64;

use super::{Hash, Hasher, Insert, Probe};
use crate::cells::{Bits, Cells, Combine, Mode};
use crate::cpu::{Isa, Lanes, dispatch, opaque};
use crate::hash::fold::Secret;
use crate::hash::{murmur, murmur_lanes};
use crate::sizing::Plan;

/// `a + i * b` stays below this, so a larger array behaves like one of this size.
const REACH: NonZeroU64 = NonZeroU64::new(1 << 40).unwrap();

#[derive(Clone, Copy)]
pub struct Classic<'a, M>(Bits<'a, M>);

impl<'a, M: Copy> Classic<'a, M> {
    #[inline(always)]
    pub fn new(cells: Cells<'a, M>, bits: u64) -> Option<Self> {
        Some(Self(Bits::new(cells, bits)?.at_most(REACH)))
    }
}

impl<M: Copy> Probe for Classic<'_, M> {
    type Hasher = Murmur;
    const ROUNDS_TO_REJECT: u32 = 2;
    const USES_LANES: bool = false;

    #[inline(always)]
    fn hasher(self, rounds: u32, _: Secret) -> Murmur {
        Murmur { bits: self.0.count(), rounds }
    }

    #[inline(always)]
    fn rounds(plan: &Plan) -> u32 {
        plan.hashes.into()
    }

    #[inline(always)]
    fn later_word(hash: Hash, round: u32) -> u64 {
        hash.sum(round)
    }

    #[inline(always)]
    fn prefetch(self, word: u64) {
        self.0.prefetch(word);
    }

    #[inline(always)]
    fn test(self, _: impl Isa, word: u64) -> bool {
        self.0.get(word) & 1 != 0
    }

    #[inline(always)]
    fn contains(self, _: impl Isa, mut rounds: u32, mut hash: Hash) -> bool {
        // One bit passes half of the absent keys, which no predictor can guess. Four pass 6%.
        while rounds > 4 {
            if take_rounds(4, &mut hash, |word| self.0.get(word)) & 1 == 0 {
                return false;
            }
            rounds -= 4;
        }
        take_rounds(rounds, &mut hash, |word| self.0.get(word)) & 1 != 0
    }
}

impl<M: Mode> Insert for Classic<'_, M> {
    const ATOMIC: bool = M::ATOMIC;

    #[inline(always)]
    fn insert(self, _: impl Isa, rounds: u32, mut hash: Hash) -> bool {
        if M::ATOMIC {
            // Loads wait for the atomic operation before them, so all lines are asked for first.
            take_rounds(rounds, &mut { hash }, |word| {
                self.0.prefetch(word);
                0
            });
        }
        take_rounds(rounds, &mut hash, |word| self.0.set(word)) & 1 != 0
    }
}

/// Advances `hash`, and returns the AND of what `visit` gave.
#[inline(always)]
fn take_rounds(count: u32, hash: &mut Hash, visit: impl Fn(u64) -> u8) -> u8 {
    let mut all = u8::MAX;
    for _ in 0..count {
        all &= visit(hash.first);
        hash.first = opaque(hash.first.wrapping_add(hash.step));
    }
    all
}

/// Gives `a / bits` and `b / bits` as 64-bit fractions. Sums of those wrap just as remainders do.
#[derive(Clone, Copy)]
pub struct Murmur {
    bits: u64,
    rounds: u32,
}

impl Hasher for Murmur {
    #[inline(always)]
    fn hash(self, key: &[u8], go_on: impl FnOnce(u64) -> bool) -> Option<Hash> {
        // Programs rewrite `bits` at will, so nothing is cached. The division overlaps the hashing.
        let reciprocal = Reciprocal::of(self.bits);
        let (a, b) = murmur::pair(
            key,
            #[inline(always)]
            |a| go_on(reciprocal.fraction(a)),
        )?;
        Some(if self.bits * u64::from(self.rounds) < 1 << 32 {
            Hash { first: reciprocal.rough_fraction(a), step: reciprocal.rough_fraction(b) }
        } else {
            let reciprocal = Reciprocal { bits: opaque(self.bits), ..reciprocal };
            Hash { first: reciprocal.fraction(a), step: reciprocal.fraction(b) }
        })
    }

    #[inline(always)]
    fn quick_hash(self, _: &[u8]) -> Option<Hash> {
        None
    }

    #[inline(always)]
    fn hash_all<'k>(
        self,
        keys: impl Iterator<Item = &'k [u8]> + Clone,
        firsts: &mut [u64],
        steps: &mut [u64],
    ) {
        murmur_lanes::pairs(keys, firsts, steps);
        to_fractions(self.bits, firsts, steps);
    }

    #[inline(always)]
    fn hash_all_of_len<const LEN: usize>(
        self,
        keys: &[[u8; LEN]],
        firsts: &mut [u64],
        steps: &mut [u64],
    ) {
        murmur_lanes::pairs_of_len(keys, firsts, steps);
        to_fractions(self.bits, firsts, steps);
    }
}

dispatch! {
    fn to_fractions(_isa <= WIDE, bits: u64, firsts: &mut [u64], steps: &mut [u64]) {
        let reciprocal = Reciprocal::of(bits);
        for (first, step) in firsts.iter_mut().zip(steps) {
            (*first, *step) = (reciprocal.fraction(*first as u32), reciprocal.fraction(*step as u32));
        }
    }
}

#[derive(Clone, Copy)]
struct Reciprocal {
    bits: u64,
    /// `2^64 / bits`, too small by at most 1.
    whole: u64,
}

impl Reciprocal {
    #[inline(always)]
    fn of(bits: u64) -> Self {
        Self { bits, whole: u64::MAX / bits.max(1) }
    }

    /// Too large by under 2^32. One bit of the array spans `2^64 / bits`, so a sum of these scales
    /// to the exact remainder while `hashes * bits < 2^32`.
    #[inline(always)]
    fn rough_fraction(self, hash: u32) -> u64 {
        u64::from(hash).wrapping_mul(self.whole.wrapping_add(1))
    }

    /// With 32 more bits of the reciprocal, and too large by at most 259. A sum of 255 is off by
    /// under 2^17, and one bit of the array spans at least 2^24.
    #[inline(always)]
    fn fraction(self, hash: u32) -> u64 {
        let remainder = self.whole.wrapping_mul(self.bits).wrapping_neg();
        let (hash, fine) = (u64::from(hash), (remainder * self.whole) >> 32);
        let more_than_truncation_loses = 3 + (self.bits >> 32);
        hash.wrapping_mul(self.whole)
            .wrapping_add((hash * fine) >> 32)
            .wrapping_add(more_than_truncation_loses)
    }
}

/// Merges arrays of bits.
#[derive(Clone, Copy)]
pub struct BitOr;

impl Combine for BitOr {
    #[inline(always)]
    fn apply<I: Isa>(self, _: I, ours: I::Lanes, theirs: I::Lanes) -> I::Lanes {
        ours.or(theirs)
    }
}

/// Intersects arrays of bits.
#[derive(Clone, Copy)]
pub struct BitAnd;

impl Combine for BitAnd {
    #[inline(always)]
    fn apply<I: Isa>(self, _: I, ours: I::Lanes, theirs: I::Lanes) -> I::Lanes {
        ours.and(theirs)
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
            let bits = [power - 1, power, (power + 1).min(REACH.get()), random.u64(1..=power)]
                [random.usize(..4)];
            let near_multiple = (random.u64(..1 << 32) / bits * bits) as u32;
            let mut hash = || {
                [0, u32::MAX, near_multiple, near_multiple.wrapping_sub(1), random.u32(..)]
                    [random.usize(..5)]
            };
            let (a, b, reciprocal) = (hash(), hash(), Reciprocal::of(bits));
            for round in [0_u32, 1, 2, 6, 49, 254] {
                let bit = |fraction: fn(Reciprocal, u32) -> u64| {
                    let sum =
                        Hash { first: fraction(reciprocal, a), step: fraction(reciprocal, b) }
                            .sum(round);
                    ((u128::from(sum) * u128::from(bits)) >> 64) as u64
                };
                let remainder = (u64::from(a) + u64::from(round) * u64::from(b)) % bits;
                assert_eq!(bit(Reciprocal::fraction), remainder, "{a} + {round} * {b} mod {bits}");
                if bits * u64::from(round + 1) < 1 << 32 {
                    assert_eq!(bit(Reciprocal::rough_fraction), remainder);
                }
            }
        }
    }
}
