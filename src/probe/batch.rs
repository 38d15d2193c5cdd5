//! Many keys at a time, with the answers and bits of a loop.
//!
//! Keys pass in chunks through three stages: hash, prefetch and probe. Each stage is a tight loop
//! without a branch on the data, and one chunk's cache lines arrive while the next is hashed.

use super::chunk::{CHUNK, ChunkAction, Hashes, count_present};
use super::{Hasher, Keys, Probe};
use crate::cpu::dispatch;
use crate::hash::fold::FIXED_STEP;
use crate::sizing::Plan;

/// Up to this size an array is near enough for the CPU to overlap its loads unaided.
const CACHED_BYTES: usize = 8 << 20;
/// How many cache lines a chunk asks for: about twice as many as a core can have under way.
const PREFETCHED_LINES: usize = 256;

/// Whether so many keys repay setting up the stages. Out of the cache, the prefetching soon does.
#[inline(always)]
pub fn pays(array_bytes: usize, count: usize) -> bool {
    count >= if array_bytes <= CACHED_BYTES { 32 } else { 10 }
}

/// Runs `action` on every key, shows `report` the answers in order, and returns how many were true.
#[inline(always)]
pub fn run<P: Probe, A: ChunkAction<P>>(
    action: A,
    probe: P,
    plan: &Plan,
    keys: impl Keys,
    report: &mut dyn FnMut(&[bool]),
) -> usize {
    let rounds = plan.rounds();
    let hasher = probe.hasher(plan.secret);
    let stages = Stages {
        hash: &|first, firsts, steps| hash_stage(hasher, keys.part(first, firsts.len()), firsts, steps),
        prefetch: &|depth, hashes| prefetch_stage(probe, depth, hashes),
        probe: &|hashes, answers| probe_stage(action, probe, rounds, hashes, answers),
    };
    if plan.bytes <= CACHED_BYTES {
        return stages.run_in_cache(keys.count(), report);
    }
    let rounds_if_absent = if A::TAKES_EVERY_ROUND { rounds } else { rounds.min(P::ROUNDS_TO_REJECT) };
    stages.run_ahead(keys.count(), [rounds_if_absent, rounds], report)
}

/// Called once a chunk, so one copy of the loops below serves every kind at no real cost.
#[expect(clippy::type_complexity, reason = "each is used once")]
struct Stages<'a> {
    hash: &'a dyn Fn(usize, &mut [u64], &mut [u64]),
    prefetch: &'a dyn Fn(u32, Hashes<'_>),
    probe: &'a dyn Fn(Hashes<'_>, &mut [bool]) -> usize,
}

#[repr(C, align(64))]
struct Chunk<const KEYS: usize> {
    firsts: [u64; KEYS],
    steps: [u64; KEYS],
    answers: [bool; KEYS],
    len: usize,
}

impl<const KEYS: usize> Chunk<KEYS> {
    #[inline(always)]
    fn new() -> Self {
        Self { firsts: [0; KEYS], steps: [FIXED_STEP; KEYS], answers: [false; KEYS], len: 0 }
    }

    #[inline(always)]
    fn hash(&mut self, stages: &Stages<'_>, first: usize, len: usize) -> Hashes<'_> {
        self.len = len.min(KEYS);
        let (firsts, steps) = (&mut self.firsts[..self.len], &mut self.steps[..self.len]);
        (stages.hash)(first, firsts, steps);
        Hashes { firsts, steps }
    }

    #[inline(always)]
    fn probe(&mut self, stages: &Stages<'_>, report: &mut dyn FnMut(&[bool])) -> usize {
        let len = self.len.min(KEYS);
        let present =
            (stages.probe)(Hashes { firsts: &self.firsts[..len], steps: &self.steps[..len] }, &mut self.answers[..len]);
        report(&self.answers[..len]);
        present
    }
}

impl Stages<'_> {
    fn run_in_cache(&self, count: usize, report: &mut dyn FnMut(&[bool])) -> usize {
        // Setting up a full chunk takes as long as probing 64 keys.
        if count <= CHUNK {
            self.run_in_chunks::<64>(count, report)
        } else {
            self.run_in_chunks::<CHUNK>(count, report)
        }
    }

    #[inline(never)]
    fn run_in_chunks<const KEYS: usize>(&self, count: usize, report: &mut dyn FnMut(&[bool])) -> usize {
        let (mut chunk, mut total) = (Chunk::<KEYS>::new(), 0);
        for first in (0..count).step_by(KEYS) {
            chunk.hash(self, first, count - first);
            total += chunk.probe(self, report);
        }
        total
    }

    /// `depths` says how many rounds to fetch for absent keys and for present ones.
    #[inline(never)]
    fn run_ahead(&self, count: usize, depths: [u32; 2], report: &mut dyn FnMut(&[bool])) -> usize {
        let (mut arriving, mut waiting) = (&mut Chunk::<{ CHUNK / 2 }>::new(), &mut Chunk::new());
        // A short batch would be over before its answers showed which depth is right.
        let (mut first, mut total, mut depth) = (0, 0, depths[usize::from(count <= CHUNK)]);
        while first < count {
            let len = (PREFETCHED_LINES / depth.max(1) as usize).next_multiple_of(32);
            (self.prefetch)(depth, arriving.hash(self, first, len.min(count - first)));
            first += arriving.len;
            if waiting.len > 0 {
                let present = waiting.probe(self, report);
                // Later rounds are worth fetching only while many keys reach them.
                (total, depth) = (total + present, depths[usize::from(present > waiting.len / 4)]);
            }
            std::mem::swap(&mut arriving, &mut waiting);
        }
        total + waiting.probe(self, report)
    }
}

dispatch! {
    fn hash_stage(isa <= WIDE, hasher: impl Hasher, keys: impl Keys, firsts: &mut [u64], steps: &mut [u64]) {
        keys.hash_all(isa, hasher, firsts, steps);
    }
}

fn prefetch_stage<P: Probe>(probe: P, depth: u32, hashes: Hashes<'_>) {
    for &word in hashes.firsts {
        probe.prefetch(word);
    }
    for round in 1..depth {
        for hash in hashes.iter() {
            probe.prefetch(P::later_word(hash, round));
        }
    }
}

dispatch! {
    fn probe_stage<P>(isa <= WIDE, action: impl ChunkAction<P>, probe: P, rounds: u32, hashes: Hashes<'_>, answers: &mut [bool]) -> usize {
        action.apply_all(isa, probe, rounds, hashes, answers);
        count_present(answers)
    }
}
