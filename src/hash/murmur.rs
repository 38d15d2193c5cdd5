//! Austin Appleby's 32-bit MurmurHash2, as classic filters use it.

use crate::cpu::{Isa, Lanes, Shifts};

const MULTIPLIER: u32 = 0x5bd1_e995;
pub const FIRST_SEED: u32 = 0x9747_b28c;

/// The part of a word's mixing that does not depend on the seed.
#[inline(always)]
pub(super) fn premix(word: &[u8; 4]) -> u32 {
    let mixed = u32::from_le_bytes(*word).wrapping_mul(MULTIPLIER);
    (mixed ^ (mixed >> 24)).wrapping_mul(MULTIPLIER)
}

#[inline(always)]
pub(super) fn premix_eight<I: Isa>(isa: I, words: &[[u8; 4]; 8]) -> [u32; 8] {
    let mixed = isa.lanes(words.map(u32::from_le_bytes)).mul(isa.splat(MULTIPLIER));
    mixed.xor(mixed.shr(isa.splat(24))).mul(isa.splat(MULTIPLIER)).to_array()
}

#[inline(always)]
pub(super) fn absorb(state: u32, premixed: u32) -> u32 {
    state.wrapping_mul(MULTIPLIER) ^ premixed
}

/// A key's length and its last 0 to 3 bytes: all that the hash needs besides the whole words.
#[derive(Clone, Copy)]
pub(super) struct Ending {
    pub len: u32,
    pub tail: u32,
}

impl Ending {
    #[inline(always)]
    pub fn of(key: &[u8]) -> Self {
        let tail_len = key.len() % 4;
        let tail = match (key.last_chunk(), key) {
            (Some(last), _) => (u64::from(u32::from_le_bytes(*last)) >> (32 - 8 * tail_len)) as u32,
            (None, &[a, b, c]) => u32::from_le_bytes([a, b, c, 0]),
            (None, &[a, b]) => u32::from_le_bytes([a, b, 0, 0]),
            (None, &[a]) => a.into(),
            (None, _) => 0,
        };
        Self { len: key.len() as u32, tail }
    }

    #[inline(always)]
    pub fn finish(self, state: u32) -> u32 {
        // A factor in place of a branch, which mixed lengths would mispredict.
        let factor = std::hint::select_unpredictable(self.len.is_multiple_of(4), 1, MULTIPLIER);
        let state = (state ^ self.tail).wrapping_mul(factor);
        let state = (state ^ (state >> 13)).wrapping_mul(MULTIPLIER);
        state ^ (state >> 15)
    }
}

/// MurmurHash2 of `key`.
#[inline(never)]
pub fn murmurhash2(key: &[u8], seed: u32) -> u32 {
    let ending = Ending::of(key);
    ending.finish(key.as_chunks().0.iter().map(premix).fold(seed ^ ending.len, absorb))
}
