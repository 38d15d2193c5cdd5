//! The two hashes of one key: the first seeds the second. Each word is mixed once for both, and
//! each class of length has code of its own. The loops here are too short to gain from LLVM's
//! vectorizer, and a `barrier` keeps it out.

use super::murmur::{Ending, FIRST_SEED, absorb, premix, premix_eight};
use crate::cpu::{Isa, barrier, dispatch, opaque_ref};

pub trait Key: Copy {
    fn pair(self, isa: impl Isa) -> (u32, u32);
}

/// A key that has been hashed already.
impl Key for (u32, u32) {
    #[inline(always)]
    fn pair(self, _: impl Isa) -> (u32, u32) {
        self
    }
}

/// At most 32 bytes.
impl<const LEN: usize> Key for &[u8; LEN] {
    #[inline(always)]
    fn pair(self, isa: impl Isa) -> (u32, u32) {
        if LEN < 16 {
            return Short(self).pair(isa);
        }
        let words = self.as_chunks().0;
        let premixed = premix_eight(isa, &std::array::from_fn(|index| words.get(index).copied().unwrap_or_default()));
        // Each step of the hash can take its word straight from the stack.
        both(Ending::of(self), opaque_ref(&premixed), words.len())
    }
}

/// Under [`Short::LIMIT`] bytes.
#[derive(Clone, Copy)]
pub struct Short<'a>(pub &'a [u8]);

impl Short<'_> {
    pub const LIMIT: usize = 32;
}

impl Key for Short<'_> {
    #[inline(always)]
    fn pair(self, _: impl Isa) -> (u32, u32) {
        let words = self.0.as_chunks().0;
        let mut premixed = [0; Self::LIMIT / 4 - 1];
        for (index, premixed) in premixed.iter_mut().enumerate() {
            let Some(word) = words.get(index) else { break };
            *premixed = premix(word);
            barrier();
        }
        both(Ending::of(self.0), &premixed, words.len())
    }
}

/// From [`Short::LIMIT`] to under [`Medium::LIMIT`] bytes.
#[derive(Clone, Copy)]
pub struct Medium<'a>(pub &'a [u8]);

impl Medium<'_> {
    pub const LIMIT: usize = 4 * (Self::MOST_WORDS + 1);
    const MOST_WORDS: usize = 32;
}

/// A store across two pages would double the time of a call.
#[repr(align(128))]
struct OnOnePage([u32; Medium::MOST_WORDS]);

impl Key for Medium<'_> {
    #[inline(always)]
    fn pair(self, isa: impl Isa) -> (u32, u32) {
        let words = self.0.as_chunks().0;
        let (Some(last), true) = (words.last_chunk(), words.len() <= Self::MOST_WORDS) else {
            return (0, 0);
        };
        let OnOnePage(premixed) = &mut OnOnePage([0; Self::MOST_WORDS]);
        // The last vector overlaps the one before it.
        for (to, from) in premixed.as_chunks_mut().0.iter_mut().zip(words.as_chunks().0) {
            *to = premix_eight(isa, from);
            barrier();
        }
        premixed[words.len() - 8..words.len()].copy_from_slice(&premix_eight(isa, last));
        both(Ending::of(self.0), opaque_ref(premixed), words.len())
    }
}

#[inline(always)]
fn both<const N: usize>(ending: Ending, premixed: &[u32; N], count: usize) -> (u32, u32) {
    let first = hash(FIRST_SEED, ending, premixed, count);
    (first, hash(first, ending, premixed, count))
}

#[inline(always)]
fn hash<const N: usize>(seed: u32, ending: Ending, premixed: &[u32; N], count: usize) -> u32 {
    let mut state = seed ^ ending.len;
    for (index, &word) in premixed.iter().enumerate() {
        if index == count {
            break;
        }
        state = absorb(state, word);
        barrier();
    }
    ending.finish(state)
}

dispatch! {
    /// MurmurHash2 of a long key. Its chain of multiplications sets the pace; with the rest in
    /// vectors, the start of one hash overlaps the end of the last.
    pub fn long_hash(isa <= VECTOR, key: &[u8], seed: u32) -> u32 {
        let ending = Ending::of(key);
        let (vectors, words) = key.as_chunks().0.as_chunks();
        let mut state = seed ^ ending.len;
        for vector in vectors {
            state = opaque_ref(&premix_eight(isa, vector)).iter().copied().fold(state, absorb);
        }
        ending.finish(words.iter().map(premix).fold(state, absorb))
    }
}
