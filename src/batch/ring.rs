//! The one loop of every batch. Hashing runs two groups of 64 keys ahead of probing, so that a key's cache
//! lines arrive while later keys are hashed and earlier ones are probed.
//!
//! ```text
//! for each of the ring's two places in turn:
//!     probe the group whose hashes have waited in this place
//!     hash the next group into it, and prefetch its cache lines
//! ```
//!
//! The prefetches of a group stand side by side, so that the CPU overlaps their misses of the TLB too.

use super::Keys;
use crate::array::Answers;
use crate::hash::{FIXED_STEP, GROUP, Hasher, Hashes};
use crate::kind::{Operation, Probe};
use crate::simd::vector_dispatch;

/// An operation on a filter.
#[derive(Clone, Copy)]
pub struct Job<O, P> {
    pub operation: O,
    pub probe: P,
    pub rounds: u32,
    pub prefetches: bool,
}

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Group {
    firsts: [u64; GROUP],
    steps: [u64; GROUP],
    len: usize,
}

vector_dispatch! {
    /// Returns how many keys seemed present.
    pub fn run[S, O: Operation<S>, P: Probe<S>](
        isa <= P::LEVEL,
        job: Job<O, P>,
        hasher: impl Hasher,
        keys: &Keys<'_>,
        answers: &mut Answers<'_>,
    ) -> usize {
        let (Job { operation, probe, rounds, prefetches }, count) = (job, keys.count());
        let mut ring = [Group { firsts: [0; GROUP], steps: [FIXED_STEP; GROUP], len: 0 }; 2];
        let (mut present, mut depth) = (0, rounds);
        for number in 0..count.div_ceil(GROUP) + ring.len() {
            let Group { firsts, steps, len } = &mut ring[number % 2];
            if let waiting @ 1..=GROUP = *len {
                let found = operation.all(isa, probe, rounds, Hashes { firsts: &firsts[..waiting], steps: &steps[..waiting] });
                answers.put(found, waiting);
                present += found.count_ones() as usize;
                // The check of an absent key seldom reaches the later rounds.
                let most_are_absent = O::STOPS_EARLY && 4 * (found.count_ones() as usize) < waiting;
                depth = if most_are_absent { rounds.min(P::ROUNDS_TO_REJECT) } else { rounds };
            }
            *len = count.saturating_sub(number * GROUP).min(GROUP);
            if let (firsts @ [_, ..], steps) = (&mut firsts[..*len], &mut steps[..*len]) {
                keys.hash(hasher, number * GROUP, firsts, steps);
                probe.prepare(rounds, firsts, steps);
                if prefetches {
                    probe.prefetch_all(rounds, Hashes { firsts, steps }, depth);
                }
            }
        }
        present
    }
}
