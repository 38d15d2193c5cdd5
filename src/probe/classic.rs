//! libbloom's probes: round `i` is bit `(a + i * b) % bits`, found here without a division for each.

use super::{Hash, Hasher, Insert, Probe};
use crate::cells::{Bits, Cells, Combine, Mode};
use crate::cpu::{Isa, Lanes};
use crate::hash::murmur;
use crate::sizing::Plan;

/// `a + i * b` stays below this, so a larger array behaves like one of this size.
const REACH: u64 = 1 << 40;

#[derive(Clone, Copy)]
pub struct Classic<'a, M>(Bits<'a, M>);

impl<'a, M: Copy> Classic<'a, M> {
    #[inline(always)]
    pub fn new(cells: Cells<'a, M>, bits: u64) -> Option<Self> {
        Bits::new(cells, bits.min(REACH)).map(Self)
    }
}

impl<M: Copy> Probe for Classic<'_, M> {
    type Hasher = Murmur;
    // One bit passes half of the absent keys, which no predictor can guess. Four pass 6%.
    const ROUNDS_PER_BRANCH: u32 = 4;
    const ROUNDS_TO_REJECT: u32 = 2;

    #[inline(always)]
    fn hasher(self, _: &Plan) -> Murmur {
        Murmur { bits: self.0.count() }
    }

    #[inline(always)]
    fn rounds(plan: &Plan) -> u32 {
        plan.hashes.into()
    }

    #[inline(always)]
    fn later_word(hash: Hash, round: u32) -> u64 {
        hash.first.wrapping_add(hash.step.wrapping_mul(round.into()))
    }

    #[inline(always)]
    fn prefetch(self, word: u64) {
        self.0.prefetch(word);
    }

    #[inline(always)]
    fn test(self, _: impl Isa, word: u64) -> bool {
        self.0.get(word)
    }
}

impl<M: Mode> Insert for Classic<'_, M> {
    #[inline(always)]
    fn insert(self, _: impl Isa, word: u64) -> bool {
        self.0.set(word)
    }
}

/// Gives `a / bits` and `b / bits` as 64-bit fractions. Sums of those wrap just as remainders do.
#[derive(Clone, Copy)]
pub struct Murmur {
    bits: u64,
}

impl Hasher for Murmur {
    #[inline(always)]
    fn hash(self, key: &[u8]) -> Hash {
        // Programs rewrite `bits` at will, so nothing is cached. The division overlaps the hashing.
        let reciprocal = Reciprocal::of(self.bits);
        let (a, b) = murmur::pair(key);
        Hash { first: reciprocal.fraction(a), step: reciprocal.fraction(b) }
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
        let reciprocal = Reciprocal::of(self.bits);
        for ((key, first), step) in keys.zip(firsts).zip(steps) {
            let (a, b) = murmur::pair(key);
            (*first, *step) = (reciprocal.fraction(a), reciprocal.fraction(b));
        }
    }
}

/// `2^64 / bits`, with 32 more bits after the point.
#[derive(Clone, Copy)]
struct Reciprocal {
    whole: u64,
    fine: u32,
    /// More than all that truncation loses, so that a fraction is never too small.
    slack: u64,
}

impl Reciprocal {
    #[inline(always)]
    fn of(bits: u64) -> Self {
        let whole = u64::MAX / bits.max(1);
        let remainder = whole.wrapping_mul(bits).wrapping_neg();
        Self { whole, fine: ((remainder * whole) >> 32) as u32, slack: 3 + (bits >> 32) }
    }

    /// Too large by at most `slack`. A sum of 255 is off by under 2^17, and one bit of the array
    /// spans at least 2^24, so scaling the sum by `bits` gives the exact remainder.
    #[inline(always)]
    fn fraction(self, hash: u32) -> u64 {
        let hash = u64::from(hash);
        hash.wrapping_mul(self.whole)
            .wrapping_add((hash * u64::from(self.fine)) >> 32)
            .wrapping_add(self.slack)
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
    use crate::cells::ReadOnly;

    #[test]
    fn fractions_give_the_exact_remainder_at_every_size() {
        let mut random = fastrand::Rng::with_seed(2);
        for _ in 0..200_000 {
            let power = 1_u64 << random.u32(1..=40);
            let bits = [power - 1, power, (power + 1).min(REACH), random.u64(1..=power)]
                [random.usize(..4)];
            let near_multiple = (random.u64(..1 << 32) / bits * bits) as u32;
            let mut hash = || {
                [0, u32::MAX, near_multiple, near_multiple.wrapping_sub(1), random.u32(..)]
                    [random.usize(..5)]
            };
            let (a, b, reciprocal) = (hash(), hash(), Reciprocal::of(bits));
            let hash = Hash { first: reciprocal.fraction(a), step: reciprocal.fraction(b) };
            for round in [0, 1, 2, 6, 49, 254] {
                let scaled = (u128::from(Classic::<ReadOnly>::later_word(hash, round))
                    * u128::from(bits))
                    >> 64;
                assert_eq!(
                    scaled as u64,
                    (u64::from(a) + u64::from(round) * u64::from(b)) % bits,
                    "{a} + {round} * {b} mod {bits}"
                );
            }
        }
    }
}
