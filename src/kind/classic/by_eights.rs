//! Single calls with AVX-512 take eight bits at a time, in half the instructions. A CPU overlaps the cache
//! misses of successive calls only as far as its window of instructions reaches, so on Zen 5 this gains 12%.

use crate::array::{Bits, EightBits, Stores};
use crate::hash::Hash;
use crate::kind::Probe;
use crate::simd::Isa;

/// For plain stores and under 2^32 bits. Its [`Hash`] is `a` and `b` as they are.
#[derive(Clone, Copy)]
pub struct ByEights<'a, S>(pub Bits<'a, S>);

impl<'a, S: Copy> ByEights<'a, S> {
    /// The bits from number `first` on, of a key that has `hashes`.
    #[inline(always)]
    fn eight<I: Isa>(self, isa: I, first: u32, hashes: u32, hash: Hash) -> EightBits<'a, S, I::Lanes> {
        self.0.progression(isa, hash.sum(first), hash.step as u32, (hashes - first).min(8) as usize)
    }
}

impl<S: Copy> Probe<S> for ByEights<'_, S> {
    #[inline(always)]
    fn contains(self, isa: impl Isa, hashes: u32, hash: Hash) -> bool {
        if hashes <= 8 {
            return self.eight(isa, 0, hashes, hash).all_set(isa);
        }
        let mut first = 0;
        while hashes - first > 8 {
            if !self.eight(isa, first, hashes, hash).all_set(isa) {
                return false;
            }
            first += 8;
        }
        self.eight(isa, first, hashes, hash).all_set(isa)
    }

    #[inline(always)]
    fn insert(self, isa: impl Isa, hashes: u32, hash: Hash) -> bool
    where
        S: Stores,
    {
        if hashes <= 8 {
            return self.eight(isa, 0, hashes, hash).set_unless_present(isa, true);
        }
        let (mut present, mut first) = (true, 0);
        while hashes - first > 8 {
            present = self.eight(isa, first, hashes, hash).set_unless_present(isa, present);
            first += 8;
        }
        self.eight(isa, first, hashes, hash).set_unless_present(isa, present)
    }
}
