//! From a seed to its secrets, and from a key to its hash.
//!
//! A key of up to 8 bytes goes through a bijective mixer, so two of one length never collide.
//! Longer ones go to rapidhash V3 Micro.

use rapidhash::v3::{RapidSecrets, rapidhash_v3_micro_inline};
use zerocopy::little_endian::U64;
use zerocopy::{FromBytes, Immutable, IntoBytes, Unaligned};

use super::{FIXED_STEP, Hash, finish};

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
        if key.len() <= 16 { self.hash_inline(half, key) } else { self.hash_long(half, key) }
    }

    /// [`Secrets::hash`] with no call, for a key of up to 80 bytes. From 9 bytes on this is rapidhash without its
    /// loop. The crate's own function is too long for LLVM to inline, which a batch needs for half of its speed.
    #[inline(always)]
    pub(super) fn hash_inline(&self, half: usize, key: &[u8]) -> u64 {
        let (len, [_, one, two, ..]) = (key.len() as u64, self.for_long_keys.map(U64::get));
        let mut seed = self.seeds[half % 2].get();
        let word = |bytes: &[u8; 8]| u64::from_le_bytes(*bytes);
        let short = || finish(pack_short(key) ^ seed ^ self.for_short_keys.get().wrapping_mul(len));
        if let 4..=8 = len {
            return short();
        }
        let (Some(front), Some(back), 9..) = (key.first_chunk(), key.last_chunk(), len) else {
            return short();
        };
        let (a, b) = match key.last_chunk::<16>().and_then(|last| last.first_chunk()).filter(|_| len > 16) {
            None => (word(front), word(back) ^ len),
            Some(before_back) => {
                for (block, secret) in [two, two, one, one].into_iter().enumerate() {
                    let (true, Some([low, high, ..])) =
                        (key.len() > 16 * (block + 1), key.as_chunks().0.get(2 * block..))
                    else {
                        break;
                    };
                    seed = fold(word(low) ^ secret, word(high) ^ seed);
                }
                (word(before_back) ^ len, word(back))
            }
        };
        let product = u128::from(a ^ one) * u128::from(b ^ seed);
        fold(product as u64 ^ 0xaaaa_aaaa_aaaa_aaaa, (product >> 64) as u64 ^ one ^ len)
    }

    #[inline(never)]
    fn hash_long(&self, half: usize, key: &[u8]) -> u64 {
        if let 17..=80 = key.len() { self.hash_inline(half, key) } else { self.hash_by_crate(half, key) }
    }

    /// A function of its own, so that shorter keys do not pay for the six registers that its loop saves.
    #[inline(never)]
    fn hash_by_crate(&self, half: usize, key: &[u8]) -> u64 {
        // The Micro variant uses five secrets of the seven.
        let ([a, b, c, d, e], seed) = (self.for_long_keys.map(U64::get), self.seeds[half % 2].get());
        rapidhash_v3_micro_inline::<true, false>(key, &RapidSecrets { seed, secrets: [a, b, c, d, e, 0, 0] })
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

/// Both halves of the product, in one word.
#[inline(always)]
pub fn fold(a: u64, b: u64) -> u64 {
    let product = u128::from(a) * u128::from(b);
    (product >> 64) as u64 ^ product as u64
}

#[cfg(test)]
#[test]
fn the_inlined_hash_is_the_crates() {
    let (mut random, mut key) = (fastrand::Rng::with_seed(5), [0; 80]);
    for len in (9..=80).cycle().take(2000) {
        random.fill(&mut key);
        let secrets = Secrets::of(random.u64(..));
        assert_eq!(secrets.hash_inline(len % 2, &key[..len]), secrets.hash_by_crate(len % 2, &key[..len]));
    }
}
