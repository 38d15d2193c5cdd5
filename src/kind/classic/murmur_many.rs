//! MurmurHash2 of many keys. A hash is one long chain of multiplications, so keys go side by side,
//! in loops that the compiler vectorizes.
//!
//! ```text
//! tile[word][lane] = premix(that word of the key in this lane)
//! for each of the two hashes, and each row of the tile:
//!     state[lane] = absorb(state[lane], row[lane]), unless this lane's key has ended
//! ```

use arrayvec::ArrayVec;

use super::fractions::convert_all;
use super::murmur::{self, Ending, FIRST_SEED, absorb, premix};
use crate::hash::{Hasher, nth, split};
use crate::simd::vector_dispatch;

/// Keys side by side: two vectors of AVX-512.
const GROUP: usize = 32;
/// How many words of each key are at hand at a time.
const TILE_WORDS: usize = 32;

/// One value for each key of a group.
type Row = [u32; GROUP];

/// Gives the two fractions of each key.
#[derive(Clone, Copy)]
pub struct SideBySide {
    pub bits: u64,
}

impl Hasher for SideBySide {
    #[inline(never)]
    fn hash_all<'k>(self, key: impl Fn(usize) -> &'k [u8], firsts: &mut [u64], steps: &mut [u64]) {
        for (number, (firsts, steps)) in firsts.chunks_mut(GROUP).zip(steps.chunks_mut(GROUP)).enumerate() {
            let group = core::array::from_fn(|lane| if lane < firsts.len() { key(number * GROUP + lane) } else { &[] });
            convert_all(self.bits, &hash_group(&group), firsts, steps);
        }
    }

    fn hash_packed(self, mut keys: &[u8], len: usize, firsts: &mut [u64], steps: &mut [u64]) {
        for (firsts, steps) in firsts.chunks_mut(GROUP).zip(steps.chunks_mut(GROUP)) {
            let group = keys.split_off(..firsts.len() * len).unwrap_or_default();
            if len < 4 * (TILE_WORDS + 1) && firsts.len() == GROUP {
                convert_all(self.bits, &hash_packed_group(group, len), firsts, steps);
            } else {
                self.hash_all(|lane| nth(group, len, lane), firsts, steps);
            }
        }
    }
}

vector_dispatch! {
    /// For a whole group of keys of one length that fit the tile.
    fn hash_packed_group(isa <= AVX512, group: &[u8], len: usize) -> [Row; 2] {
        // Zeroing the whole tile would take as long as hashing short keys.
        let mut tile = ArrayVec::<Row, TILE_WORDS>::new();
        (0..len / 4).for_each(|_| _ = tile.try_push([0; GROUP]));
        let rows = &mut tile[..];
        // With the length a constant, whole vectors of keys are loaded and shuffled.
        match len {
            4 => transpose(group, 4, rows),
            8 => transpose(group, 8, rows),
            16 => transpose(group, 16, rows),
            _ => transpose_any(group, len, rows),
        }
        let mut tails = [0; GROUP];
        if !len.is_multiple_of(4) {
            tails.iter_mut().zip(split(group, len)).for_each(|(tail, key)| *tail = Ending::of(key).tail);
        }
        let (ending, mut hashes) = (Ending::of(group.get(..len).unwrap_or_default()), [[FIRST_SEED; GROUP]; 2]);
        rows.as_flattened_mut().iter_mut().for_each(|word| *word = premix(*word));
        for pass in 0..2 {
            let mut states: Row = core::array::from_fn(|lane| hashes[0][lane] ^ ending.len);
            for row in &*rows {
                states = core::array::from_fn(|lane| absorb(states[lane], row[lane]));
            }
            hashes[pass] = core::array::from_fn(|lane| Ending { tail: tails[lane], ..ending }.finish(states[lane]));
        }
        hashes
    }
}

#[inline(always)]
fn transpose(group: &[u8], len: usize, rows: &mut [Row]) {
    let (Some(words), Some(rows)) = (group.as_chunks().0.get(..GROUP * len / 4), rows.get_mut(..len / 4)) else {
        return;
    };
    for lane in 0..GROUP {
        for word in 0..len / 4 {
            rows[word][lane] = u32::from_le_bytes(words[lane * len / 4 + word]);
        }
    }
}

/// Four keys a step, so that the loop over their words costs little.
#[inline(never)]
fn transpose_any(group: &[u8], len: usize, rows: &mut [Row]) {
    for (four, lane) in split(group, 4 * len).zip((0..GROUP).step_by(4)) {
        let words = |index: usize| four.get(index * len..).unwrap_or_default().as_chunks::<4>().0.iter();
        for ((((row, a), b), c), d) in rows.iter_mut().zip(words(0)).zip(words(1)).zip(words(2)).zip(words(3)) {
            row.as_chunks_mut().0[lane / 4 % (GROUP / 4)] = [a, b, c, d].map(|word| u32::from_le_bytes(*word));
        }
    }
}

vector_dispatch! {
    fn hash_group(_isa <= AVX512, keys: &[&[u8]; GROUP]) -> [Row; 2] {
        let (longest, total) = keys.iter().fold((0, 0), |(longest, total), key| (key.len().max(longest), key.len().wrapping_add(total)));
        // Every lane takes as long as the longest key, and counts words in 32 bits.
        if longest / 4 > total / GROUP || longest > u32::MAX as usize {
            return one_by_one(keys);
        }
        side_by_side(|lane| keys[lane], longest / 4, &mut [[0; GROUP]; TILE_WORDS])
    }
}

#[inline(never)]
fn one_by_one(keys: &[&[u8]; GROUP]) -> [Row; 2] {
    let mut hashes = [[0; GROUP]; 2];
    for (lane, key) in keys.iter().enumerate() {
        hashes[0][lane] = murmur::murmurhash2(key, FIRST_SEED);
        hashes[1][lane] = murmur::murmurhash2(key, hashes[0][lane]);
    }
    hashes
}

#[inline(always)]
fn side_by_side<'k, const ROWS: usize>(
    key: impl Fn(usize) -> &'k [u8],
    most_words: usize,
    tile: &mut [Row; ROWS],
) -> [Row; 2] {
    let [mut lens, mut tails, mut factors] = [[0; GROUP]; 3];
    for lane in 0..GROUP {
        Ending { len: lens[lane], tail: tails[lane], factor: factors[lane] } = Ending::of(key(lane));
    }
    let mut hashes = [[FIRST_SEED; GROUP]; 2];
    for pass in 0..2 {
        let mut states: Row = core::array::from_fn(|lane| hashes[0][lane] ^ lens[lane]);
        for start in (0..most_words).step_by(ROWS) {
            let rows = &mut tile[..(most_words - start).min(ROWS)];
            if pass == 0 || most_words > ROWS {
                (0..GROUP).for_each(
                    #[inline(always)]
                    |lane| fill_lane(rows, lane, key(lane), start),
                );
                rows.as_flattened_mut().iter_mut().for_each(|word| *word = premix(*word));
            }
            for (word, row) in (start as u32..u32::MAX).zip(&*rows) {
                for lane in 0..GROUP {
                    let next = absorb(states[lane], row[lane]);
                    states[lane] = if word < lens[lane] / 4 { next } else { states[lane] };
                }
            }
        }
        hashes[pass] = core::array::from_fn(|lane| {
            Ending { len: lens[lane], tail: tails[lane], factor: factors[lane] }.finish(states[lane])
        });
    }
    hashes
}

/// Copies a key's words from number `start` on. Past its end any value serves, and repeating the
/// last word costs less than mispredicting the end of the loop.
#[inline(always)]
fn fill_lane(rows: &mut [Row], lane: usize, key: &[u8], start: usize) {
    let words = key.as_chunks::<4>().0;
    if let Some(words) = words.get(start..).and_then(|rest| rest.get(..rows.len())).filter(|_| rows.len() == TILE_WORDS)
    {
        return rows.iter_mut().zip(words).for_each(|(row, word)| row[lane % GROUP] = u32::from_le_bytes(*word));
    }
    let Some(last) = words.len().checked_sub(1) else { return };
    for (word, row) in (start..usize::MAX).zip(rows) {
        row[lane % GROUP] = words.get(word.min(last)).map_or(0, |word| u32::from_le_bytes(*word));
    }
}
