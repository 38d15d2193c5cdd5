//! The hash of blocked and counting filters; `docs/formats.md` specifies it.
//!
//! It has two stages so that a batch can run the second, and for keys of up to 8 bytes the first
//! too, on several keys a vector. The ready-made hashes with frozen output cannot be split so.

/// The step between rounds when one hash is enough: 2^64 divided by the golden ratio.
pub const FIXED_STEP: u64 = 0x9e37_79b9_7f4a_7c15;
/// Two multipliers with good avalanche, from David Stafford's variant 13 of the Murmur3 finalizer.
const MULTIPLIERS: [u64; 2] = [0xbf58_476d_1ce4_e5b9, 0x94d0_49bb_1331_11eb];

/// What a filter's seed becomes. The second is 0 unless the filter needs 128 bits of hash.
pub type Secrets = [u64; 2];

pub fn secrets(seed: u64, wide: bool) -> Secrets {
    let derive = |from: u64| finish(from.wrapping_add(FIXED_STEP)) | 1;
    let first = derive(seed);
    [first, if wide { derive(first) } else { 0 }]
}

/// Stage one: 64 bits that tell keys apart, but are not yet evenly spread.
#[inline(always)]
pub fn digest(key: &[u8], secret: u64) -> u64 {
    let start = secret.wrapping_mul(key.len() as u64 + 1);
    // Each class reads a fixed number of overlapping words, so mixed lengths cost few branches.
    if key.len() <= 8 {
        start ^ short_word(key)
    } else if key.len() <= 16 {
        let (first, last) = ends::<8>(key);
        fold(u64::from_le_bytes(*first) ^ secret, u64::from_le_bytes(*last) ^ start)
    } else if key.len() <= 32 {
        let (first, last) = ends::<16>(key);
        absorb(absorb(start, first, secret), last, secret)
    } else {
        long_digest(key, secret, start)
    }
}

/// Stage two: spreads a digest over all 64 bits. It is a bijection.
#[inline(always)]
pub fn finish(digest: u64) -> u64 {
    let mixed = stir(digest.wrapping_mul(MULTIPLIERS[0]));
    mixed ^ (mixed >> 32)
}

/// Half of [`finish`]: enough to make a sum of finished hashes look unrelated to them.
#[inline(always)]
pub fn stir(value: u64) -> u64 {
    (value ^ (value >> 32)).wrapping_mul(MULTIPLIERS[1])
}

#[inline(always)]
fn short_word(key: &[u8]) -> u64 {
    if key.len() >= 4 {
        let (first, last) = ends::<4>(key);
        u64::from(u32::from_le_bytes(*first)) | u64::from(u32::from_le_bytes(*last)) << 32
    } else if let (Some(&first), Some(&last)) = (key.first(), key.last()) {
        u64::from(u32::from_le_bytes([first, key[key.len() / 2], last, 0]))
    } else {
        0
    }
}

/// Four chains side by side, over 64-byte stripes.
#[inline(always)]
fn long_digest(key: &[u8], secret: u64, start: u64) -> u64 {
    let mut chains = [0, 16, 32, 48].map(|turn| start.rotate_left(turn));
    let mut absorb_stripe = |stripe: &[u8]| {
        let (front, back) = ends::<32>(stripe);
        let ((a, b), (c, d)) = (ends(front), ends(back));
        for (chain, piece) in chains.iter_mut().zip([a, b, c, d]) {
            *chain = absorb(*chain, piece, secret);
        }
    };
    // From 33 to 128 bytes, where most URLs and paths lie, this is two stripes and no branch.
    let (stripe_len, rest) = (key.len().min(64), key.len().saturating_sub(64));
    absorb_stripe(&key[..stripe_len]);
    if key.len() > 128 {
        key[64..key.len() - 1].as_chunks::<64>().0.iter().for_each(|stripe| absorb_stripe(stripe));
    }
    absorb_stripe(&key[rest..]);
    chains.iter().fold(0, |all, chain| all ^ chain)
}

#[inline(always)]
fn absorb(chain: u64, piece: &[u8; 16], secret: u64) -> u64 {
    let (low, high) = ends(piece);
    fold(u64::from_le_bytes(*low) ^ secret, u64::from_le_bytes(*high) ^ chain)
}

#[inline(always)]
fn fold(a: u64, b: u64) -> u64 {
    let product = u128::from(a) * u128::from(b);
    (product >> 64) as u64 ^ product as u64
}

/// The first and the last `N` bytes. Callers have at least `N`, so the fallback compiles away.
#[inline(always)]
fn ends<const N: usize>(bytes: &[u8]) -> (&[u8; N], &[u8; N]) {
    bytes.first_chunk().zip(bytes.last_chunk()).unwrap_or((&[0; N], &[0; N]))
}
