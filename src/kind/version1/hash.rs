//! The hash of version 1. Some structured keys over 8 bytes collide under it.

use crate::error::impossible;
use crate::hash::{FIXED_STEP, Hash, finish, fold, pack_short};

/// An even secret asks for 128 bits.
#[inline(never)]
pub fn hash(key: &[u8], secret: u64) -> Hash {
    let second_secret = finish(secret.wrapping_add(FIXED_STEP)) | 1;
    Hash {
        first: finish(digest(key, secret)),
        step: if secret % 2 == 1 { FIXED_STEP } else { finish(digest(key, second_secret)) },
    }
}

#[inline(never)]
fn digest(key: &[u8], secret: u64) -> u64 {
    let len = key.len();
    let start = secret.wrapping_mul(len as u64 + 1);
    let word = |offset| {
        key.get(offset..).and_then(<[u8]>::first_chunk).map_or_else(|| impossible(0), |word| u64::from_le_bytes(*word))
    };
    let absorb = |chain: u64, offset| fold(word(offset) ^ secret, word(offset + 8) ^ chain);
    match len {
        ..=8 => start ^ pack_short(key),
        9..=16 => fold(word(0) ^ secret, word(len - 8) ^ start),
        17..=32 => absorb(absorb(start, 0), len - 16),
        _ => {
            let (mut chains, gap) = ([0, 16, 32, 48].map(|turn| start.rotate_left(turn)), (len - 32).min(32));
            let middle = (1..(len - 1) / 64).map(|stripe| (64 * stripe, 64 * stripe + 32));
            for (front, back) in [(0, gap)].into_iter().chain(middle).chain([(len - 32 - gap, len - 32)]) {
                for (chain, offset) in chains.iter_mut().zip([front, front + 16, back, back + 16]) {
                    *chain = absorb(*chain, offset);
                }
            }
            chains.iter().fold(0, |all, chain| all ^ chain)
        }
    }
}
