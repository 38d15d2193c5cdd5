//! From a seed to its secrets, and from a key to its hash.
//!
//! A key of up to 8 bytes goes through a bijective mixer, so two of one length never collide.
//! Longer ones go to rapidhash V3 Micro.

use rapidhash::v3::{RapidSecrets, rapidhash_v3_inline, rapidhash_v3_micro_inline};
use zerocopy::little_endian::U64;
use zerocopy::{FromBytes, Immutable, IntoBytes, Unaligned};

use super::{FIXED_STEP, Hash, finish};
use crate::simd::unlikely;

/// What a seed becomes. A filter keeps them in front of its array, as its file does.
///
/// rapidhash loses a key's other words if one equals a secret, so the seed must change them all.
/// Each byte has four bits set, so that no seed gives a word of a few bits, or of long runs.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable, Unaligned)]
#[repr(C)]
pub struct Secrets {
    /// For the first 64 bits of hash, and for the second.
    seeds: [U64; 2],
    for_short_keys: U64,
    for_long_keys: [U64; 5],
}

impl Secrets {
    #[inline(never)]
    pub fn of(seed: u64) -> Self {
        const BALANCED_BYTES: [u8; 256] = {
            let (mut all, mut count, mut byte) = ([0; 70], 0, 0_u8);
            while count < all.len() {
                all[count] = byte;
                (count, byte) = (count + (byte.count_ones() == 4) as usize, byte + 1);
            }
            let (mut spread, mut index) = ([0; 256], 0);
            while index < spread.len() {
                (spread[index], index) = (all[index % all.len()], index + 1);
            }
            spread
        };
        let word = |index: usize| finish(finish(seed).wrapping_add(FIXED_STEP.wrapping_mul(index as u64 + 1)));
        let words: [_; 8] =
            core::array::from_fn(|index| word(index).to_le_bytes().map(|byte| BALANCED_BYTES[usize::from(byte)]));
        zerocopy::transmute!(words)
    }

    /// `half` is 0 for the first 64 bits of hash, and 1 for the second.
    #[inline(always)]
    pub fn hash(&self, half: usize, key: &[u8]) -> u64 {
        let seed = self.seeds[half % 2].get();
        let mix_short = || finish(pack_short(key) ^ seed ^ self.for_short_keys.get().wrapping_mul(key.len() as u64));
        match key.len() {
            4..=8 => mix_short(),
            // Up to 80 bytes this variant is the same as Micro, and only this one inlines.
            9..=16 => rapidhash_v3_inline::<true, true, false>(key, &self.for_rapidhash(seed)),
            17.. => self.hash_long(seed, key),
            _ => {
                unlikely();
                mix_short()
            }
        }
    }

    /// The first 64 bits for up to 80 bytes, where the main variant is the same too. As its only
    /// caller, a loop gets it inlined, and takes a third fewer instructions.
    #[inline(always)]
    pub fn hash_medium(&self, key: &[u8]) -> u64 {
        rapidhash_v3_inline::<true, false, false>(key, &self.for_rapidhash(self.seeds[0].get()))
    }

    #[inline(never)]
    fn hash_long(&self, seed: u64, key: &[u8]) -> u64 {
        match key.len() {
            17..=80 => rapidhash_v3_inline::<true, true, false>(key, &self.for_rapidhash(seed)),
            _ => self.hash_longest(seed, key),
        }
    }

    /// Apart, since its loop makes a call save six registers: 12 instructions.
    #[inline(never)]
    fn hash_longest(&self, seed: u64, key: &[u8]) -> u64 {
        rapidhash_v3_micro_inline::<true, false>(key, &self.for_rapidhash(seed))
    }

    /// The Micro variant uses five of the seven.
    #[inline(always)]
    fn for_rapidhash(&self, seed: u64) -> RapidSecrets {
        let [a, b, c, d, e] = self.for_long_keys.map(U64::get);
        RapidSecrets { seed, secrets: [a, b, c, d, e, 0, 0] }
    }

    #[inline(never)]
    pub fn hash_128(&self, key: &[u8]) -> Hash {
        let [first, step] = [0, 1].map(|half| self.hash(half, key));
        Hash { first, step }
    }
}

/// A filter's way to hash.
#[derive(Clone, Copy)]
pub struct KeyHasher<'a> {
    pub secrets: &'a Secrets,
    pub has_128_bits: bool,
}

/// A key of up to 8 bytes as a number, which differs between any two of one length.
#[inline(always)]
pub fn pack_short(key: &[u8]) -> u64 {
    match (key.first_chunk(), key.last_chunk(), key) {
        (Some(&front), Some(&back), _) => {
            u64::from(u32::from_le_bytes(front)) | u64::from(u32::from_le_bytes(back)) << 32
        }
        (_, _, &[first, ..]) => u32::from_le_bytes([first, key[key.len() / 2], key[key.len() - 1], 0]).into(),
        _ => 0,
    }
}
