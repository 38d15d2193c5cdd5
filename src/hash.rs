//! A key becomes a hash, for every kind but the classic one. `docs/formats.md` specifies it.
//!
//! It has two stages so that a batch can run the second, and for keys of up to 8 bytes the first
//! too, on several keys a vector. The ready-made hashes with frozen output cannot be split so.

/// The step between rounds when one hash is enough: 2^64 divided by the golden ratio.
pub const FIXED_STEP: u64 = 0x9e37_79b9_7f4a_7c15;
/// Two multipliers with good avalanche, from David Stafford's variant 13 of the Murmur3 finalizer.
const MULTIPLIERS: [u64; 2] = [0xbf58_476d_1ce4_e5b9, 0x94d0_49bb_1331_11eb];

/// The share of the error that is set aside for keys whose hashes collide.
pub const COLLISION_SHARE: f64 = 1.0 / 256.0;

/// The chance that a key's whole hash equals that of one of `keys` others.
pub fn collision_rate(keys: f64, hash_bits: i32) -> f64 {
    libm::ldexp(keys, -hash_bits)
}

/// The smallest error that so many bits of hash serve.
pub fn least_error(entries: u64, hash_bits: i32) -> f64 {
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

/// What a filter's seed becomes. It is even if the filter needs 128 bits of hash, and odd if not.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Secret(pub u64);

impl Secret {
    /// For classic filters, which have none.
    pub const NONE: Self = Self(0);

    #[inline(always)]
    pub fn new(seed: u64, has_128_bits: bool) -> Self {
        Self(finish(seed.wrapping_add(FIXED_STEP)) & !1 | u64::from(!has_128_bits))
    }

    #[inline(always)]
    pub fn has_128_bits(self) -> bool {
        self.0 & 1 == 0
    }

    pub fn hash_bits(self) -> i32 {
        if self.has_128_bits() { 128 } else { 64 }
    }

    #[inline(always)]
    pub fn hash(self, key: &[u8]) -> u64 {
        finish(digest(key, self))
    }

    #[inline(never)]
    pub fn hash_128(self, key: &[u8]) -> Hash {
        let [first, step] = [self, self.second()].map(|secret| secret.hash(key));
        Hash { first, step }
    }

    /// The secret for the second 64 bits.
    #[inline(always)]
    pub fn second(self) -> Self {
        Self::new(self.0, false)
    }
}

/// Stage one: 64 bits that tell keys apart, but are not yet evenly spread.
#[inline(always)]
pub fn digest(key: &[u8], Secret(secret): Secret) -> u64 {
    let len = key.len();
    let start = secret.wrapping_mul(len as u64 + 1);
    // Each class reads a fixed number of overlapping words, so mixed lengths cost few branches.
    if (4..=8).contains(&len) {
        start ^ (u64::from(u32::from_le_bytes(read(key, 0))) | u64::from(u32::from_le_bytes(read(key, len - 4))) << 32)
    } else if len > 32 {
        long_digest(key, secret, start)
    } else if len > 16 {
        absorb(absorb(start, key, 0, secret), key, len - 16, secret)
    } else if len > 8 {
        fold(word(key, 0) ^ secret, word(key, len - 8) ^ start)
    } else if len > 0 {
        start ^ u64::from(u32::from_le_bytes([key[0], key[len / 2], key[len - 1], 0]))
    } else {
        start
    }
}

/// Stage two: spreads a digest over all 64 bits. It is a bijection.
#[inline(always)]
pub fn finish(digest: u64) -> u64 {
    // Without this shift, big-endian counters gave 1.7 times the planned rate.
    stir((digest ^ (digest >> 29)).wrapping_mul(MULTIPLIERS[0]))
}

/// Half of [`finish`]: enough to make a sum of finished hashes look unrelated to them.
#[inline(always)]
pub fn stir(value: u64) -> u64 {
    (value ^ (value >> 32)).wrapping_mul(MULTIPLIERS[1])
}

/// Four chains side by side, over stripes of two 32-byte spans.
#[inline(always)]
fn long_digest(key: &[u8], secret: u64, start: u64) -> u64 {
    let mut chains = [0, 16, 32, 48].map(|turn| start.rotate_left(turn));
    let mut absorb_stripe = |spans: [[u8; 32]; 2]| {
        for (index, chain) in chains.iter_mut().enumerate() {
            *chain = absorb(*chain, &spans[index / 2], index % 2 * 16, secret);
        }
    };
    // From 33 to 128 bytes, where most URLs and paths lie, this is two stripes and no branch.
    let last = key.len() - 32;
    let gap = last.min(32);
    absorb_stripe([read(key, 0), read(key, gap)]);
    if key.len() > 128 {
        for stripe in key[64..key.len() - 1].as_chunks::<64>().0 {
            absorb_stripe([read(stripe, 0), read(stripe, 32)]);
        }
    }
    absorb_stripe([read(key, last - gap), read(key, last)]);
    chains.iter().fold(0, |all, chain| all ^ chain)
}

/// Takes in the 16 bytes at `offset`.
#[inline(always)]
fn absorb(chain: u64, bytes: &[u8], offset: usize, secret: u64) -> u64 {
    fold(word(bytes, offset) ^ secret, word(bytes, offset + 8) ^ chain)
}

#[inline(always)]
fn fold(a: u64, b: u64) -> u64 {
    let product = u128::from(a) * u128::from(b);
    // No vector has this multiplication, and LLVM loses by trying.
    crate::simd::opaque((product >> 64) as u64 ^ product as u64)
}

#[inline(always)]
fn word(bytes: &[u8], offset: usize) -> u64 {
    u64::from_le_bytes(read(bytes, offset))
}

/// Callers stay in bounds, so the check mostly compiles away.
#[inline(always)]
fn read<const N: usize>(bytes: &[u8], offset: usize) -> [u8; N] {
    let mut value = [0; N];
    let end = offset.wrapping_add(N);
    if offset <= end && end <= bytes.len() {
        value.copy_from_slice(&bytes[offset..end]);
    }
    value
}
