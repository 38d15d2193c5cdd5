//! Austin Appleby's 32-bit MurmurHash2, as classic filters use it.

const MULTIPLIER: u32 = 0x5bd1_e995;
pub(super) const FIRST_SEED: u32 = 0x9747_b28c;
/// From here on, the second hash costs more than a mispredicted branch.
const LONG_KEY: usize = 96;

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
    fn hash(self, seed: u32, premixed: impl Iterator<Item = u32>) -> u32 {
        self.finish(premixed.fold(seed ^ self.len, absorb))
    }
}

/// MurmurHash2 of `key`.
#[inline(always)]
pub fn murmurhash2(key: &[u8], seed: u32) -> u32 {
    Ending::of(key).hash(seed, key.as_chunks().0.iter().map(premix))
}

/// The two hashes of a key: the first seeds the second. For a long key, `go_on` sees the first and
/// can call off the second.
#[inline(always)]
pub fn pair(key: &[u8], go_on: impl FnOnce(u32) -> bool) -> Option<(u32, u32)> {
    if let Ok(key) = key.try_into() {
        return Some(unrolled_pair::<8, 2>(key));
    } else if let Ok(key) = key.try_into() {
        return Some(unrolled_pair::<4, 1>(key));
    } else if let Ok(key) = key.try_into() {
        return Some(unrolled_pair::<16, 4>(key));
    } else if let Ok(key) = key.try_into() {
        return Some(unrolled_pair::<32, 8>(key));
    }
    let (ending, premixed) = (Ending::of(key), key.as_chunks().0.iter().map(premix));
    let first = ending.hash(FIRST_SEED, premixed.clone());
    (key.len() < LONG_KEY || go_on(first)).then(
        #[inline(always)]
        || (first, ending.hash(first, premixed)),
    )
}

/// Mixes each word once for both hashes.
#[inline(always)]
fn unrolled_pair<const LEN: usize, const WORDS: usize>(key: &[u8; LEN]) -> (u32, u32) {
    let words = key.as_chunks().0;
    let premixed: [u32; WORDS] = std::array::from_fn(|index| words.get(index).map_or(0, premix));
    let ending = Ending::of(key);
    let first = ending.hash(FIRST_SEED, premixed.into_iter());
    (first, ending.hash(first, premixed.into_iter()))
}
