//! The stage that hashes a chunk of keys.

use super::Keys;
use crate::hash::{Hash, KeyHasher};
use crate::simd::dispatch;

pub trait Hasher: Copy {
    /// `steps` starts as all [`FIXED_STEP`](crate::hash::FIXED_STEP).
    fn hash_all<'k>(self, keys: impl Iterator<Item = &'k [u8]> + Clone, firsts: &mut [u64], steps: &mut [u64]);

    /// With the length a constant, hashing has no branch.
    fn hash_all_of_len<const LEN: usize>(self, keys: &[[u8; LEN]], firsts: &mut [u64], steps: &mut [u64]);
}

dispatch! {
    pub fn hash_all(isa <= AVX512, hasher: impl Hasher, keys: impl Keys, firsts: &mut [u64], steps: &mut [u64]) {
        keys.hash_all(isa, hasher, firsts, steps);
    }
}

/// With 128 bits of hash, the step between rounds is the second half.
impl Hasher for KeyHasher<'_> {
    #[inline(always)]
    fn hash_all<'k>(self, keys: impl Iterator<Item = &'k [u8]> + Clone, firsts: &mut [u64], steps: &mut [u64]) {
        if self.has_128_bits {
            for (key, (first, step)) in keys.zip(firsts.iter_mut().zip(steps)) {
                Hash { first: *first, step: *step } = self.secrets.hash_128(key);
            }
        } else {
            // A copy, which the stores below cannot change, so that it stays in registers.
            let secrets = *self.secrets;
            for (key, first) in keys.zip(firsts) {
                *first = secrets.hash(0, key);
            }
        }
    }

    #[inline(always)]
    fn hash_all_of_len<const LEN: usize>(self, keys: &[[u8; LEN]], firsts: &mut [u64], steps: &mut [u64]) {
        self.hash_all(keys.iter().map(|key| key.as_slice()), firsts, steps);
    }
}
