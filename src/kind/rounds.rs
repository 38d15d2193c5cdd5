//! Checks for the kinds in which a key is present if each of its rounds passes.

use core::ops::Range;

use crate::batch::{CHUNK, count_present};
use crate::hash::{Hash, Hashes};
use crate::simd::{Isa, opaque};

pub trait Rounds: Copy {
    /// The word that picks the cells of a round. That of round 0 is `hash.first`.
    #[inline(always)]
    fn word(hash: Hash, round: u32) -> u64 {
        hash.word(round)
    }

    /// Whether all cells that `word` picks are set.
    fn passes(self, isa: impl Isa, word: u64) -> bool;

    /// [`Rounds::passes`] for two words, with 0 for a pass.
    #[inline(always)]
    fn misses(self, isa: impl Isa, words: &[u64; 2]) -> [u8; 2] {
        [u8::from(!self.passes(isa, words[0])), u8::from(!self.passes(isa, words[1]))]
    }
}

/// Stops at the first round that does not pass.
#[inline(always)]
pub fn contains<P: Rounds>(isa: impl Isa, probe: P, rounds: u32, hash: Hash) -> bool {
    let (mut word, mut round) = (hash.first, 1);
    while round < rounds {
        if !probe.passes(isa, word) {
            return false;
        }
        (word, round) = (P::word(hash, round), round + 1);
    }
    probe.passes(isa, word)
}

/// Round by round: over all keys while many are still in, then over a list of those that are.
#[inline(always)]
pub fn contains_all<P: Rounds>(isa: impl Isa, probe: P, rounds: u32, hashes: Hashes<'_>, answers: &mut [bool]) {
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
        later_words.iter_mut().zip(hashes.iter()).for_each(|(word, hash)| *word = P::word(hash, round + 1));
        words = later_words;
    }
}

/// Writes 0 for each word that passes.
#[inline(always)]
fn find_misses(isa: impl Isa, probe: impl Rounds, words: &[u64], misses: &mut [u8]) {
    // Four words a step: with two, the speed depends on where the linker puts the loop.
    let (fours, rest) = if isa.is_portable() { (&[][..], words) } else { words.as_chunks::<4>() };
    let Some((front, back)) = misses.split_at_mut_checked(4 * fours.len()) else { return };
    for (words, misses) in fours.iter().zip(front.as_chunks_mut::<4>().0) {
        for (words, misses) in words.as_chunks().0.iter().zip(misses.as_chunks_mut().0) {
            *misses = probe.misses(isa, words);
        }
    }
    for (&word, miss) in rest.iter().zip(back) {
        *miss = u8::from(!probe.passes(isa, word));
    }
}

/// `opaque` keeps LLVM from using gathers and scatters, which are slower and far longer.
#[inline(always)]
fn check_survivors<P: Rounds>(isa: impl Isa, probe: P, rounds: Range<u32>, hashes: Hashes<'_>, answers: &mut [bool]) {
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
            let key = opaque(key.into()) as usize;
            if let (Some(&first), Some(&step)) = (hashes.firsts.get(key), hashes.steps.get(key)) {
                *passed = probe.passes(isa, P::word(Hash { first, step }, round));
            }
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
        if let Some(answer) = answers.get_mut(opaque(key.into()) as usize) {
            *answer = true;
        }
    }
}
