//! Austin Appleby's 32-bit MurmurHash2, as classic filters use it.

use std::hint::black_box;

use crate::cpu::{Isa, Lanes, Shifts, opaque};

const MULTIPLIER: u32 = 0x5bd1_e995;
pub(super) const FIRST_SEED: u32 = 0x9747_b28c;
/// Up to this many words are mixed once for both hashes.
const STAGED_WORDS: usize = 32;

/// The part of a word's mixing that does not depend on the seed.
#[inline(always)]
pub(super) fn premix(word: &[u8; 4]) -> u32 {
    let mixed = u32::from_le_bytes(*word).wrapping_mul(MULTIPLIER);
    (mixed ^ (mixed >> 24)).wrapping_mul(MULTIPLIER)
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

    #[inline(always)]
    fn hash_staged(self, seed: u32, premixed: &[u32; STAGED_WORDS], count: usize) -> u32 {
        let mut state = seed ^ self.len;
        for (index, &word) in premixed.iter().enumerate() {
            if index == count {
                break;
            }
            state = absorb(state, word);
        }
        self.finish(state)
    }
}

/// MurmurHash2 of `key`.
#[inline(always)]
pub fn murmurhash2(key: &[u8], seed: u32) -> u32 {
    let ending = Ending::of(key);
    ending.finish(key.as_chunks().0.iter().map(premix).fold(seed ^ ending.len, absorb))
}

/// A key whose length may be a constant.
pub trait Key: Copy + AsRef<[u8]> {
    const HAS_CONSTANT_LEN: bool;
}

impl Key for &[u8] {
    const HAS_CONSTANT_LEN: bool = false;
}

impl<const LEN: usize> Key for &[u8; LEN] {
    const HAS_CONSTANT_LEN: bool = true;
}

/// The two hashes of a key: the first seeds the second. For a long key, `go_on` sees the first and
/// can call off the second.
#[inline(always)]
pub fn pair<K: Key>(isa: impl Isa, key: K, go_on: impl FnOnce(u32) -> bool) -> Option<(u32, u32)> {
    let key = key.as_ref();
    let words = key.as_chunks::<4>().0;
    if words.len() > STAGED_WORDS || (isa.is_portable() && !K::HAS_CONSTANT_LEN) {
        let first = long_hash(key, FIRST_SEED);
        return (words.len() <= STAGED_WORDS || go_on(first))
            .then(|| (first, long_hash(key, first)));
    }
    let mut premixed = [0; STAGED_WORDS];
    // A hidden count keeps the loops unrolled, at one comparison a word.
    let count = if K::HAS_CONSTANT_LEN { words.len() } else { opaque(words.len() as u64) as usize };
    if words.len() < 8 {
        for (index, premixed) in premixed.iter_mut().enumerate().take(7) {
            let Some(word) = words.get(index) else { break };
            *premixed = premix(word);
        }
    } else {
        // The last vector overlaps the one before it.
        for first in (0..STAGED_WORDS).step_by(8) {
            let first = first.min(words.len() - 8);
            if let (Some(from), Some(to)) =
                (words.get(first..first + 8), premixed.get_mut(first..first + 8))
            {
                to.copy_from_slice(&premix_lanes(isa, from).to_array());
            }
            if first + 8 == words.len() {
                break;
            }
        }
        // Each step of the hash can then take its word straight from the stack.
        black_box(&mut premixed);
    }
    let ending = Ending::of(key);
    let first = ending.hash_staged(FIRST_SEED, &premixed, count);
    Some((first, ending.hash_staged(first, &premixed, count)))
}

#[inline(always)]
fn premix_lanes<I: Isa>(isa: I, words: &[[u8; 4]]) -> I::Lanes {
    let words = isa.lanes(std::array::from_fn(|lane| {
        words.get(lane).map_or(0, |word| u32::from_le_bytes(*word))
    }));
    let mixed = words.mul(isa.splat(MULTIPLIER));
    mixed.xor(mixed.shr(isa.splat(24))).mul(isa.splat(MULTIPLIER))
}

#[inline(never)]
fn long_hash(key: &[u8], seed: u32) -> u32 {
    murmurhash2(key, seed)
}
