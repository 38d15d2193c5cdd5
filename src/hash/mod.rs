//! A key becomes a hash, for every kind but the classic one. `docs/formats.md` specifies it.

mod key;

pub use key::{KeyHasher, Secrets, pack_short};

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

/// The hashes of a chunk of keys.
#[derive(Clone, Copy)]
pub struct Hashes<'a> {
    pub firsts: &'a [u64],
    pub steps: &'a [u64],
}

impl Hashes<'_> {
    #[inline(always)]
    pub fn iter(self) -> impl Iterator<Item = Hash> {
        self.firsts.iter().zip(self.steps).map(|(&first, &step)| Hash { first, step })
    }
}

/// Spreads a value over all 64 bits. It is a bijection.
#[inline(always)]
pub fn finish(value: u64) -> u64 {
    // Without this shift, big-endian counters gave 1.7 times the planned rate.
    stir((value ^ (value >> 29)).wrapping_mul(MULTIPLIERS[0]))
}

/// Half of [`finish`]: enough to make a sum of finished hashes look unrelated to them.
#[inline(always)]
pub fn stir(value: u64) -> u64 {
    (value ^ (value >> 32)).wrapping_mul(MULTIPLIERS[1])
}
