//! Austin Appleby's 32-bit MurmurHash2, as classic filters use it.

const MULTIPLIER: u32 = 0x5bd1_e995;
const FIRST_SEED: u32 = 0x9747_b28c;

/// The part of a word's mixing that does not depend on the seed.
#[inline(always)]
fn premix(word: &[u8; 4]) -> u32 {
    let mixed = u32::from_le_bytes(*word).wrapping_mul(MULTIPLIER);
    (mixed ^ (mixed >> 24)).wrapping_mul(MULTIPLIER)
}

#[inline(always)]
fn absorb(state: u32, premixed: u32) -> u32 {
    state.wrapping_mul(MULTIPLIER) ^ premixed
}

/// A key's length and its last 0 to 3 bytes: all that the hash needs besides the whole words.
#[derive(Clone, Copy)]
struct Ending {
    len: u32,
    tail: u32,
    /// 1 if there is no tail. A factor in place of a branch, which mixed lengths would mispredict.
    factor: u32,
}

impl Ending {
    #[inline(always)]
    fn of(key: &[u8]) -> Self {
        let tail_len = key.len() % 4;
        let tail = match (key.last_chunk(), key) {
            (Some(last), _) => (u64::from(u32::from_le_bytes(*last)) >> (32 - 8 * tail_len)) as u32,
            (None, &[a, b, c]) => u32::from_le_bytes([a, b, c, 0]),
            (None, &[a, b]) => u32::from_le_bytes([a, b, 0, 0]),
            (None, &[a]) => a.into(),
            (None, _) => 0,
        };
        let factor = std::hint::select_unpredictable(tail_len == 0, 1, MULTIPLIER);
        Self { len: key.len() as u32, tail, factor }
    }

    #[inline(always)]
    fn finish(self, state: u32) -> u32 {
        let state = (state ^ self.tail).wrapping_mul(self.factor);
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

/// The two hashes of a key: the first seeds the second.
#[inline(always)]
pub fn pair(key: &[u8]) -> (u32, u32) {
    match key.len() {
        4 => pair_of_words::<1>(key),
        8 => pair_of_words::<2>(key),
        16 => pair_of_words::<4>(key),
        32 => pair_of_words::<8>(key),
        _ => {
            let first = murmurhash2(key, FIRST_SEED);
            (first, murmurhash2(key, first))
        }
    }
}

/// [`pair`] for a key of `WORDS` whole words, without a loop, mixing each word once.
#[inline(always)]
fn pair_of_words<const WORDS: usize>(key: &[u8]) -> (u32, u32) {
    let words = key.as_chunks().0;
    let premixed: [u32; WORDS] = std::array::from_fn(|index| words.get(index).map_or(0, premix));
    let ending = Ending::of(key);
    let first = ending.hash(FIRST_SEED, premixed.into_iter());
    (first, ending.hash(first, premixed.into_iter()))
}
