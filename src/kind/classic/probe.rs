//! A classic filter's lookup and add. The [`Hash`] is the two fractions of [`fractions`](super::fractions).

use super::fractions::REACH;
use crate::array::{Bit, Bits, Stores};
use crate::hash::{Hash, Hashes};
use crate::kind::Probe;
use crate::simd::{Isa, opaque, set_bits};

#[derive(Clone, Copy)]
pub struct Fractions<'a, S>(pub Bits<'a, S>);

impl<'a, S: Copy> Fractions<'a, S> {
    #[inline(always)]
    fn bit(self, fraction: u64) -> Bit<'a, S> {
        self.0.at_most(REACH).pick(fraction)
    }

    /// Returns the bit at `hash.first`, and moves that on to the next.
    #[inline(always)]
    fn next(self, hash: &mut Hash) -> Bit<'a, S> {
        let bit = self.bit(hash.first);
        // This keeps LLVM from vectorizing the loops over this function, which makes them longer.
        hash.first = opaque(hash.first.wrapping_add(hash.step));
        bit
    }

    #[inline(always)]
    fn contains_bit_by_bit(self, mut hashes: u32, mut hash: Hash) -> bool {
        let mut all_set = |count| (0..count).fold(1, |all, _| all & self.next(&mut hash).get()) != 0;
        // One bit passes half of the absent keys, which no branch predictor can guess. Four pass 6%.
        while hashes > 4 {
            if !all_set(4) {
                return false;
            }
            hashes -= 4;
        }
        all_set(hashes)
    }

    /// The first missing bit is set last, and the key is new if this call is the one that sets it. So of
    /// several threads that add one key, only the first to finish is told that it is new.
    #[inline(always)]
    fn insert_atomically(self, hashes: u32, hash: Hash) -> bool
    where
        S: Stores,
    {
        let (mut deciding, mut ahead) = (None::<Bit<'a, S>>, hash);
        for first in (0..hashes).step_by(32) {
            // A branch on each bit would be mispredicted half of the time, so the bits go into a mask.
            let mut missing = 0_u32;
            for place in 0..(hashes - first).min(32) {
                missing |= u32::from(!self.next(&mut ahead).get() & 1) << place;
            }
            while missing != 0 {
                let bit = self.bit(hash.sum(first + missing.trailing_zeros()));
                if deciding.get_or_insert(bit).number() != bit.number() {
                    bit.set();
                }
                missing &= missing - 1;
            }
        }
        deciding.is_none_or(Bit::test_and_set)
    }
}

impl<S: Copy> Probe<S> for Fractions<'_, S> {
    const ROUNDS_TO_REJECT: u32 = 2;

    #[inline(always)]
    fn prefetch(self, _: u32, mut hash: Hash, depth: u32) {
        (0..depth).for_each(|_| self.next(&mut hash).prefetch());
    }

    #[inline(always)]
    fn contains(self, _: impl Isa, hashes: u32, hash: Hash) -> bool {
        self.contains_bit_by_bit(hashes, hash)
    }

    /// A new key mostly lacks one of its first four bits, so those are found once for both the test and the write.
    #[inline(always)]
    fn insert(self, _: impl Isa, mut hashes: u32, mut hash: Hash) -> bool
    where
        S: Stores,
    {
        if S::ATOMIC {
            return self.insert_atomically(hashes, hash);
        }
        let mut present = true;
        while hashes >= 4 {
            let four = [self.next(&mut hash), self.next(&mut hash), self.next(&mut hash), self.next(&mut hash)];
            present = present && four.iter().fold(1, |all, bit| all & bit.get()) != 0;
            if !present {
                four.into_iter().for_each(Bit::set);
            }
            hashes -= 4;
        }
        present = present && self.contains_bit_by_bit(hashes, hash);
        if !present {
            (0..hashes).for_each(|_| self.next(&mut hash).set());
        }
        present
    }

    /// Tests two bits of every key without a branch, and the other bits only of the keys that pass.
    #[inline(always)]
    fn contains_all(self, _: impl Isa, hashes: u32, keys: Hashes<'_>) -> u64 {
        let mut passed = 0;
        for (place, hash) in keys.iter().enumerate() {
            let both = self.bit(hash.first).get() & self.bit(hash.sum(1.min(hashes - 1))).get();
            passed |= u64::from(both & 1) << (place % 64);
        }
        for place in set_bits(passed) {
            let rest = keys.get(place).map(|hash| Hash { first: hash.sum(2), ..hash });
            passed ^= u64::from(rest.is_some_and(
                #[inline(always)]
                |rest| !self.contains_bit_by_bit(hashes.saturating_sub(2), rest),
            )) << place;
        }
        passed
    }
}
