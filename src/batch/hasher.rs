//! The stage that hashes a chunk of keys.

use super::split;
use crate::hash::{Hash, KeyHasher, Secrets};
use crate::simd::dispatch;

pub trait Hasher: Copy {
    /// `steps` starts as all [`FIXED_STEP`](crate::hash::FIXED_STEP).
    fn hash_all<'k>(self, keys: impl Iterator<Item = &'k [u8]>, firsts: &mut [u64], steps: &mut [u64]);

    /// For keys of `len` bytes each, at least 1, that lie back to back.
    fn hash_packed(self, keys: &[u8], len: usize, firsts: &mut [u64], steps: &mut [u64]);
}

/// With 128 bits of hash, the step between rounds is the second half.
impl Hasher for KeyHasher<'_> {
    #[inline(never)]
    fn hash_all<'k>(self, keys: impl Iterator<Item = &'k [u8]>, firsts: &mut [u64], steps: &mut [u64]) {
        if self.has_128_bits {
            for (key, (first, step)) in keys.zip(firsts.iter_mut().zip(steps)) {
                Hash { first: *first, step: *step } = self.secrets.hash_128(key);
            }
        } else {
            keys.zip(firsts).for_each(|(key, first)| *first = self.secrets.hash(0, key));
        }
    }

    /// Each arm knows its class of length, so its loop has no branch on it.
    #[inline(never)]
    fn hash_packed(self, keys: &[u8], len: usize, firsts: &mut [u64], steps: &mut [u64]) {
        // A copy, which the stores cannot change, so that it stays in registers.
        let secrets = *self.secrets;
        match if self.has_128_bits { 0 } else { len } {
            4 | 8 => hash_words(&secrets, keys, len, firsts),
            len @ 5..=7 => each(split(keys, len), firsts, |key| secrets.hash(0, key)),
            len @ 9..=16 => each(split(keys, len), firsts, |key| secrets.hash(0, key)),
            len @ 17..=80 => each(split(keys, len), firsts, |key| secrets.hash_medium(key)),
            _ => self.hash_all(split(keys, len), firsts, steps),
        }
    }
}

#[inline(always)]
fn each<'k>(keys: impl Iterator<Item = &'k [u8]>, firsts: &mut [u64], hash: impl Fn(&[u8]) -> u64) {
    for (key, first) in keys.zip(firsts) {
        *first = hash(key);
    }
}

dispatch! {
    /// Keys of 4 and 8 bytes load straight into vectors.
    fn hash_words(_isa <= AVX512, secrets: &Secrets, keys: &[u8], len: usize, firsts: &mut [u64]) {
        if len == 4 { each(keys.chunks_exact(4), firsts, |key| secrets.hash(0, key)) } else { each(keys.chunks_exact(8), firsts, |key| secrets.hash(0, key)) }
    }
}
