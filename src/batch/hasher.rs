//! The stage that hashes a chunk of keys.

use super::Keys;
use crate::hash::{self, Secret};
use crate::simd::dispatch;

pub trait Hasher: Copy {
    /// `steps` starts as all [`FIXED_STEP`](hash::FIXED_STEP).
    fn hash_all<'k>(self, keys: impl Iterator<Item = &'k [u8]> + Clone, firsts: &mut [u64], steps: &mut [u64]);

    /// With the length a constant, hashing has no branch.
    fn hash_all_of_len<const LEN: usize>(self, keys: &[[u8; LEN]], firsts: &mut [u64], steps: &mut [u64]);
}

dispatch! {
    pub fn hash_all(isa <= AVX512, hasher: impl Hasher, keys: impl Keys, firsts: &mut [u64], steps: &mut [u64]) {
        keys.hash_all(isa, hasher, firsts, steps);
    }
}

/// With 128 bits of hash, the step between rounds is a second hash of the key.
impl Hasher for Secret {
    #[inline(always)]
    fn hash_all<'k>(self, keys: impl Iterator<Item = &'k [u8]> + Clone, firsts: &mut [u64], steps: &mut [u64]) {
        in_two_stages(
            self,
            firsts,
            steps,
            #[inline(always)]
            |secret, digests| digest_all(keys.clone(), secret, digests),
        );
    }

    #[inline(always)]
    fn hash_all_of_len<const LEN: usize>(self, keys: &[[u8; LEN]], firsts: &mut [u64], steps: &mut [u64]) {
        in_two_stages(
            self,
            firsts,
            steps,
            #[inline(always)]
            |secret, digests| {
                // Short keys vectorize. For the others the loop itself is a quarter of the work, so it unrolls.
                let (groups, rest) = if LEN <= 8 { (&[][..], keys) } else { keys.as_chunks::<4>() };
                let Some((front, back)) = digests.split_at_mut_checked(4 * groups.len()) else {
                    return;
                };
                for (keys, digests) in groups.iter().zip(front.as_chunks_mut::<4>().0) {
                    digest_all(keys.iter().map(|key| key.as_slice()), secret, digests);
                }
                digest_all(rest.iter().map(|key| key.as_slice()), secret, back);
            },
        );
    }
}

#[inline(always)]
fn in_two_stages(secret: Secret, firsts: &mut [u64], steps: &mut [u64], digest_all: impl Fn(Secret, &mut [u64])) {
    // A loop, so that there is one copy of the code.
    let (mut current, mut next) = ((secret, firsts), secret.has_128_bits().then_some(steps));
    loop {
        digest_all(current.0, current.1);
        finish_all(current.1);
        let Some(steps) = next.take() else { return };
        current = (secret.second(), steps);
    }
}

#[inline(always)]
fn digest_all<'k>(keys: impl Iterator<Item = &'k [u8]>, secret: Secret, digests: &mut [u64]) {
    for (key, digest) in keys.zip(digests) {
        *digest = hash::digest(key, secret);
    }
}

dispatch! {
    fn finish_all(_isa <= AVX512, digests: &mut [u64]) {
        for digest in digests {
            *digest = hash::finish(*digest);
        }
    }
}
