//! A key becomes a hash, for every kind but the classic one. `docs/formats.md` specifies it.

mod key;
mod many;

pub use key::{KeyHasher, Secrets, fold, pack_short};

/// The step between rounds when one hash is enough: 2^64 divided by the golden ratio.
pub const FIXED_STEP: u64 = 0x9e37_79b9_7f4a_7c15;
/// Two multipliers with good avalanche, from David Stafford's variant 13 of the Murmur3 finalizer.
const MULTIPLIERS: [u64; 2] = [0xbf58_476d_1ce4_e5b9, 0x94d0_49bb_1331_11eb];

/// The share of the error that is set aside for keys whose hashes collide.
pub const COLLISION_SHARE: f64 = 1.0 / 256.0;

/// The chance that a key's whole hash equals that of one of `keys` others.
pub fn collision_rate(keys: f64, hash_bits: u8) -> f64 {
    libm::ldexp(keys, -i32::from(hash_bits))
}

/// The smallest error that so many bits of hash serve.
pub fn least_error(entries: u64, hash_bits: u8) -> f64 {
    collision_rate(entries as f64, hash_bits) / COLLISION_SHARE
}

/// A hashed key. It yields one word for each round.
#[derive(Clone, Copy)]
pub struct Hash {
    pub first: u64,
    pub step: u64,
}

impl From<u64> for Hash {
    #[inline(always)]
    fn from(first: u64) -> Self {
        Self { first, step: FIXED_STEP }
    }
}

impl Hash {
    #[inline(always)]
    pub fn sum(self, round: u32) -> u64 {
        self.first.wrapping_add(self.step.wrapping_mul(round.into()))
    }

    #[inline(always)]
    pub fn word(self, round: u32) -> u64 {
        if round == 0 { self.first } else { stir(self.sum(round)) }
    }
}

/// The hashes of several keys.
#[derive(Clone, Copy)]
pub struct Hashes<'a> {
    pub firsts: &'a [u64],
    pub steps: &'a [u64],
}

impl Hashes<'_> {
    #[inline(always)]
    pub fn get(self, index: usize) -> Option<Hash> {
        Some(Hash { first: *self.firsts.get(index)?, step: *self.steps.get(index)? })
    }

    #[inline(always)]
    pub fn iter(self) -> impl Iterator<Item = Hash> {
        self.firsts.iter().zip(self.steps).map(|(&first, &step)| Hash { first, step })
    }
}

/// The most keys that a [`Hasher`] takes at a time. Their answers are the bits of a `u64`.
pub const GROUP: usize = 64;

/// A way to hash as many keys as `firsts` has places. The caller has filled `steps` with [`FIXED_STEP`].
pub trait Hasher: Copy {
    fn hash_all<'k>(self, key: impl Fn(usize) -> &'k [u8], firsts: &mut [u64], steps: &mut [u64]);

    /// For keys of `len` bytes each that lie back to back.
    fn hash_packed(self, keys: &[u8], len: usize, firsts: &mut [u64], steps: &mut [u64]);
}

/// The keys of `len` bytes in `bytes`, without end if `len` is 0. Unlike `chunks_exact`, it does not divide.
#[inline(always)]
pub fn split(mut bytes: &[u8], len: usize) -> impl Iterator<Item = &[u8]> + Clone {
    core::iter::from_fn(move || bytes.split_off(..len))
}

/// One of those keys, or an empty one past the end.
#[inline(always)]
pub fn nth(bytes: &[u8], len: usize, place: usize) -> &[u8] {
    bytes.get(place * len..).and_then(|rest| rest.get(..len)).unwrap_or_default()
}

/// Spreads a value over all 64 bits. It is a bijection.
#[inline(always)]
pub fn finish(value: u64) -> u64 {
    // Without this shift, big-endian counters get 1.7 times the planned rate.
    stir((value ^ value >> 29).wrapping_mul(MULTIPLIERS[0]))
}

/// Half of [`finish`]: enough to make a sum of finished hashes look unrelated to them.
#[inline(always)]
fn stir(value: u64) -> u64 {
    (value ^ value >> 32).wrapping_mul(MULTIPLIERS[1])
}
