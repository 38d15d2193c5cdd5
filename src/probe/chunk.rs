//! Adding and checking a chunk of hashed keys.

use std::ops::Range;

use super::single::{Action, Add, Check};
use super::{Hash, Insert, Probe};
use crate::cpu::Isa;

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

/// An [`Action`] that can also take a whole chunk.
pub trait ChunkAction<P>: Action<P> {
    fn apply_all(
        self,
        isa: impl Isa,
        probe: P,
        rounds: u32,
        hashes: Hashes<'_>,
        answers: &mut [bool],
    );
}

impl<P: Insert> ChunkAction<P> for Add {
    /// Key by key, since each answer depends on all rounds of the keys before it.
    #[inline(always)]
    fn apply_all(
        self,
        isa: impl Isa,
        probe: P,
        rounds: u32,
        hashes: Hashes<'_>,
        answers: &mut [bool],
    ) {
        // Constant counts unroll, which pays only where a round is a handful of instructions.
        match rounds {
            1 if P::USES_LANES && !P::ATOMIC => add_each(isa, probe, 1, hashes, answers),
            2 if P::USES_LANES && !P::ATOMIC => add_each(isa, probe, 2, hashes, answers),
            _ => add_each(isa, probe, rounds, hashes, answers),
        }
    }
}

#[inline(always)]
fn add_each(
    isa: impl Isa,
    probe: impl Insert,
    rounds: u32,
    hashes: Hashes<'_>,
    answers: &mut [bool],
) {
    for (hash, answer) in hashes.iter().zip(answers) {
        *answer = probe.insert(isa, rounds, hash);
    }
}

impl<P: Probe> ChunkAction<P> for Check {
    /// Round by round: over all keys while most are still in, then over a list of those that are.
    #[inline(always)]
    fn apply_all(
        self,
        isa: impl Isa,
        probe: P,
        rounds: u32,
        hashes: Hashes<'_>,
        answers: &mut [bool],
    ) {
        let (mut later_words, mut misses) = (None, [0; CHUNK]);
        answers.fill(true);
        for round in 0..rounds {
            let mut words = hashes.firsts;
            if round > 0 {
                match count_present(answers) {
                    0 => return,
                    present if present < answers.len() * 3 / 8 => {
                        return check_survivors(isa, probe, round..rounds, hashes, answers);
                    }
                    _ => {}
                }
                let later_words = later_words.get_or_insert_with(|| [0; CHUNK]);
                later_words
                    .iter_mut()
                    .zip(hashes.iter())
                    .for_each(|(word, hash)| *word = P::later_word(hash, round));
                words = later_words;
            }
            let (pairs, odd) = words.get(..answers.len()).unwrap_or_default().as_chunks();
            for (words, misses) in pairs.iter().zip(misses.as_chunks_mut().0) {
                *misses = probe.misses(isa, words);
            }
            if let (&[word], Some(miss)) = (odd, misses.get_mut(2 * pairs.len())) {
                *miss = u8::from(!probe.test(isa, word));
            }
            answers.iter_mut().zip(&misses).for_each(|(answer, &miss)| *answer &= miss == 0);
        }
    }
}

#[inline(always)]
fn check_survivors<P: Probe>(
    isa: impl Isa,
    probe: P,
    rounds: Range<u32>,
    hashes: Hashes<'_>,
    answers: &mut [bool],
) {
    let mut survivors = [0_u8; CHUNK];
    let mut count = 0;
    for (key, &present) in answers.iter().enumerate() {
        survivors[count % CHUNK] = key as u8;
        count += usize::from(present);
    }
    for round in rounds {
        let mut kept = 0;
        for place in 0..count {
            let key = survivors[place % CHUNK];
            let index = usize::from(key);
            if let (Some(&first), Some(&step), Some(answer)) =
                (hashes.firsts.get(index), hashes.steps.get(index), answers.get_mut(index))
            {
                *answer = probe.test(isa, P::later_word(Hash { first, step }, round));
                survivors[kept % CHUNK] = key;
                kept += usize::from(*answer);
            }
        }
        count = kept;
        if count == 0 {
            break;
        }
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
