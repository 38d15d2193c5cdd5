//! Adding and checking a chunk of hashed keys.

use std::ops::Range;

use super::{Add, Check, Hash, Insert, Probe, insert};
use crate::cpu::{Isa, barrier};

/// The most keys in a chunk. Their numbers fit a byte.
pub const CHUNK: usize = 256;

#[derive(Clone, Copy)]
pub struct Hashes<'a> {
    pub(super) firsts: &'a [u64],
    pub(super) steps: &'a [u64],
}

impl Hashes<'_> {
    #[inline(always)]
    pub(super) fn iter(self) -> impl Iterator<Item = Hash> {
        self.firsts.iter().zip(self.steps).map(|(&first, &step)| Hash { first, step })
    }
}

/// Something to do with a chunk of keys.
pub trait ChunkAction<P>: Copy {
    /// Whether an absent key needs all its rounds too.
    const TAKES_EVERY_ROUND: bool;

    fn apply_all(self, isa: impl Isa, probe: P, rounds: u32, hashes: Hashes<'_>, answers: &mut [bool]);
}

impl<P: Insert> ChunkAction<P> for Add {
    const TAKES_EVERY_ROUND: bool = true;

    /// Key by key, since each answer depends on all rounds of the keys before it.
    #[inline(always)]
    fn apply_all(self, isa: impl Isa, probe: P, rounds: u32, hashes: Hashes<'_>, answers: &mut [bool]) {
        let in_pairs = P::PAIRS_PAY && !isa.is_portable();
        if in_pairs && rounds == 1 {
            add_two_keys_a_step(isa, probe, hashes.firsts, answers);
        } else if in_pairs && rounds == 2 {
            add_two_rounds_a_step(isa, probe, hashes, answers);
        } else {
            for (hash, answer) in hashes.iter().zip(answers) {
                *answer = insert(isa, probe, rounds, hash);
            }
        }
    }
}

#[inline(always)]
fn add_two_keys_a_step(isa: impl Isa, probe: impl Insert, words: &[u64], answers: &mut [bool]) {
    let ((pairs, odd), mut misses) = (words.as_chunks(), [[0; 2]; CHUNK / 2]);
    for (words, misses) in pairs.iter().zip(&mut misses) {
        *misses = probe.set_two(isa, words);
    }
    for (answer, &miss) in answers.iter_mut().zip(misses.as_flattened()) {
        *answer = miss == 0;
    }
    if let (&[word], Some(answer)) = (odd, answers.last_mut()) {
        *answer = probe.set(isa, word);
    }
}

#[inline(always)]
fn add_two_rounds_a_step<P: Insert>(isa: impl Isa, probe: P, hashes: Hashes<'_>, answers: &mut [bool]) {
    let (mut pairs, mut misses) = ([[0; 2]; CHUNK], [[0; 2]; CHUNK]);
    for (words, hash) in pairs.iter_mut().zip(hashes.iter()) {
        *words = [hash.first, P::later_word(hash, 1)];
    }
    for (words, misses) in pairs.iter().zip(&mut misses).take(answers.len()) {
        *misses = probe.set_two(isa, words);
    }
    for (answer, &misses) in answers.iter_mut().zip(&misses) {
        *answer = u16::from_le_bytes(misses) == 0;
    }
}

impl<P: Probe> ChunkAction<P> for Check {
    const TAKES_EVERY_ROUND: bool = false;

    /// Round by round: over all keys while many are still in, then over a list of those that are.
    #[inline(always)]
    fn apply_all(self, isa: impl Isa, probe: P, rounds: u32, hashes: Hashes<'_>, answers: &mut [bool]) {
        let (mut later_words, mut misses) = (None, [0; CHUNK]);
        let mut words = hashes.firsts;
        for round in 0..rounds {
            find_misses(isa, probe, words.get(..answers.len()).unwrap_or_default(), &mut misses);
            answers.iter_mut().zip(&misses).for_each(|(answer, &miss)| *answer = (round == 0 || *answer) & (miss == 0));
            if round + 1 == rounds {
                return;
            }
            match count_present(answers) {
                0 => return,
                present if present < answers.len() * 3 / 8 => {
                    return check_survivors(isa, probe, round + 1..rounds, hashes, answers);
                }
                _ => {}
            }
            #[expect(clippy::unnecessary_lazy_evaluations, reason = "zeroing takes 5% of a chunk's time")]
            let later_words = later_words.get_or_insert_with(|| [0; CHUNK]);
            later_words.iter_mut().zip(hashes.iter()).for_each(|(word, hash)| *word = P::later_word(hash, round + 1));
            words = later_words;
        }
    }
}

/// Writes 0 for each word that passes.
#[inline(always)]
fn find_misses(isa: impl Isa, probe: impl Probe, words: &[u64], misses: &mut [u8]) {
    // Two pairs a step: with one, the speed depends on where the linker puts the loop.
    let (fours, rest) = if isa.is_portable() { (&[][..], words) } else { words.as_chunks::<4>() };
    let Some((front, back)) = misses.split_at_mut_checked(4 * fours.len()) else { return };
    for (words, misses) in fours.iter().zip(front.as_chunks_mut::<4>().0) {
        for (words, misses) in words.as_chunks().0.iter().zip(misses.as_chunks_mut().0) {
            *misses = probe.misses(isa, words);
        }
    }
    for (&word, miss) in rest.iter().zip(back) {
        *miss = u8::from(!probe.test(isa, word));
    }
}

/// The barriers keep LLVM from using gathers and scatters, which are slower and far longer.
#[inline(always)]
fn check_survivors<P: Probe>(isa: impl Isa, probe: P, rounds: Range<u32>, hashes: Hashes<'_>, answers: &mut [bool]) {
    let mut survivors = [0_u8; CHUNK];
    let mut count = 0;
    for (key, &present) in answers.iter().enumerate() {
        survivors[count % CHUNK] = key as u8;
        count += usize::from(present);
    }
    for round in rounds {
        // Testing and dropping are two loops. In one, each load would wait for the answer before it.
        let mut passed = [false; CHUNK];
        for (&key, passed) in survivors.iter().zip(&mut passed).take(count) {
            let key = usize::from(key);
            if let (Some(&first), Some(&step)) = (hashes.firsts.get(key), hashes.steps.get(key)) {
                *passed = probe.test(isa, P::later_word(Hash { first, step }, round));
            }
            barrier();
        }
        let mut kept = 0;
        for (place, &passed) in passed.iter().enumerate().take(count) {
            let key = survivors[place];
            survivors[kept % CHUNK] = key;
            kept += usize::from(passed);
        }
        count = kept;
        if count == 0 {
            break;
        }
    }
    answers.fill(false);
    for &key in survivors.iter().take(count) {
        if let Some(answer) = answers.get_mut(usize::from(key)) {
            *answer = true;
        }
        barrier();
    }
}

#[inline(always)]
pub(super) fn count_present(answers: &[bool]) -> usize {
    // Sums of bytes fill a vector best, and half a chunk cannot overflow one.
    answers
        .chunks(CHUNK / 2)
        .map(|half| usize::from(half.iter().fold(0_u8, |sum, &present| sum + u8::from(present))))
        .sum()
}
