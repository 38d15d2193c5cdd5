//! Austin Appleby's 32-bit MurmurHash2, for one key. The first of a key's two hashes seeds the second.
//!
//! ```text
//! state = seed ^ length
//! for each whole word of 4 bytes:  state = state * M ^ premix(word)
//! finish(state, the last 0 to 3 bytes)
//! ```
//!
//! `premix` does not depend on the seed. So it is done once for both hashes; in vectors, if the key is long.

use crate::error::impossible;
use crate::simd::{Isa, Lanes, Shifts, dispatch, opaque_ref};

const MULTIPLIER: u32 = 0x5bd1_e995;
pub const FIRST_SEED: u32 = 0x9747_b28c;
/// Shorter keys have at most eight whole words.
pub const SHORT_KEY: usize = 36;
/// Shorter keys have at most 32.
pub const MEDIUM_KEY: usize = 132;

type Word = [u8; 4];

#[inline(always)]
pub fn premix(word: u32) -> u32 {
    let mixed = word.wrapping_mul(MULTIPLIER);
    (mixed ^ (mixed >> 24)).wrapping_mul(MULTIPLIER)
}

#[inline(always)]
fn premix_eight(isa: impl Isa, words: [Word; 8]) -> [u32; 8] {
    let mixed = isa.lanes(zerocopy::transmute!(words)).mul(isa.splat(MULTIPLIER));
    mixed.xor(mixed.shr(isa.splat(24))).mul(isa.splat(MULTIPLIER)).to_array()
}

#[inline(always)]
pub fn absorb(state: u32, premixed: u32) -> u32 {
    state.wrapping_mul(MULTIPLIER) ^ premixed
}

/// All that the hash needs of a key besides its whole words.
#[derive(Clone, Copy)]
pub struct Ending {
    pub len: u32,
    /// The last 0 to 3 bytes.
    pub tail: u32,
    /// 1 if there is no tail. It stands for a branch, which mixed lengths would mispredict.
    pub factor: u32,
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
        Self { len: key.len() as u32, tail, factor: core::hint::select_unpredictable(tail_len == 0, 1, MULTIPLIER) }
    }

    #[inline(always)]
    pub fn finish(self, state: u32) -> u32 {
        let state = (state ^ self.tail).wrapping_mul(self.factor);
        let state = (state ^ (state >> 13)).wrapping_mul(MULTIPLIER);
        state ^ (state >> 15)
    }

    #[inline(always)]
    fn both<const N: usize>(self, premixed: &[u32; N], count: usize) -> [u32; 2] {
        let first = self.finish(absorb_all(FIRST_SEED ^ self.len, premixed, count));
        // Keeping a medium key's words in registers for the second hash would take 19 more instructions.
        let premixed = if N > 9 { opaque_ref(premixed) } else { premixed };
        [first, self.finish(absorb_all(first ^ self.len, premixed, count))]
    }
}

/// The first `count` words, where `count` is `N` or at least 9.
#[inline(always)]
fn absorb_all<const N: usize>(mut state: u32, premixed: &[u32; N], count: usize) -> u32 {
    let (always, more) = premixed.split_at(N.min(9));
    for &word in always {
        state = absorb(state, word);
    }
    // Unrolled by hand: LLVM's own way has a second loop, which mixed lengths mispredict too.
    macro_rules! unrolled {
        ($($index:literal)*) => {$(
            let (Some(&word), true) = (more.get($index - 9), count > $index) else { return state };
            state = absorb(state, word);
        )*};
    }
    unrolled!(9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31);
    state
}

/// Both hashes of a key of `WORDS` whole words, in straight code.
#[inline(always)]
pub fn both_of<const WORDS: usize, const TAIL: bool>(key: &[u8]) -> [u32; 2] {
    let Some(words) = key.as_chunks().0.first_chunk::<WORDS>() else { return impossible([0; 2]) };
    let ending = if TAIL { Ending { factor: MULTIPLIER, ..Ending::of(key) } } else { Ending::of(words.as_flattened()) };
    ending.both(&words.map(|word| premix(u32::from_le_bytes(word))), WORDS)
}

/// Both hashes of a key from [`SHORT_KEY`] to under [`MEDIUM_KEY`] bytes.
#[inline(always)]
pub fn both_of_medium(isa: impl Isa, key: &[u8]) -> [u32; 2] {
    /// A store across two pages would double the time of a call.
    #[repr(align(128))]
    struct OnOnePage([u32; MEDIUM_KEY / 4 - 1]);

    let OnOnePage(premixed) = &mut OnOnePage([0; _]);
    let words = key.as_chunks().0;
    let Some(last_start @ ..=24) = words.len().checked_sub(8) else { return impossible([0; 2]) };
    // Vectors past the end are the last one again, so that the length costs only one branch here.
    for start in [0, 8, 16, 24] {
        // Keys under 68 bytes need only two, which saves 20 instructions.
        if start == 16 && last_start <= 8 {
            break;
        }
        let start = if start < last_start { start } else { last_start };
        let from = words.get(start..start + 8).and_then(<[_]>::first_chunk);
        if let (Some(&from), Some(to)) = (from, premixed.get_mut(start..start + 8)) {
            to.copy_from_slice(&premix_eight(isa, from));
        }
    }
    Ending::of(key).both(premixed, words.len())
}

/// MurmurHash2 of `key`.
#[inline(never)]
pub fn murmurhash2(key: &[u8], seed: u32) -> u32 {
    of_any(key, seed)
}

dispatch! {
    /// The chain of multiplications sets the pace. With `premix` in vectors, the start of one hash
    /// overlaps the end of the last.
    fn of_any(isa <= VECTOR, key: &[u8], seed: u32) -> u32 {
        let ((vectors, words), ending) = (key.as_chunks().0.as_chunks(), Ending::of(key));
        let mut state = seed ^ ending.len;
        for &vector in vectors {
            state = absorb_all(state, &premix_eight(isa, vector), 8);
        }
        ending.finish(words.iter().map(|&word| premix(u32::from_le_bytes(word))).fold(state, absorb))
    }
}
