//! Many keys at a time, with the answers and bits of a loop.
//!
//! Keys pass in chunks through three stages: hash, prefetch and probe. Each stage is a tight loop
//! without a branch on the data, and one chunk's cache lines arrive while the next is hashed.

mod hasher;
mod keys;

pub use hasher::Hasher;
#[cfg(feature = "capi")]
pub use keys::Inert;
pub use keys::{Keys, Packed, part, split};

use crate::hash::{FIXED_STEP, Hashes};
use crate::simd::{current_level, level};

/// The most keys in a chunk. Their numbers fit a byte.
pub const CHUNK: usize = 256;
/// Up to this size an array is near enough for the CPU to overlap its loads unaided.
const CACHED_BYTES: usize = 8 << 20;
/// With AVX-512, prefetching our own kinds pays from this size on. On Zen 5 it costs 1 ns a key if the
/// array is in L3, and saves 8 ns if other work has pushed it out.
const L2_BYTES: usize = 1 << 20;
/// How many cache lines a chunk asks for: about twice as many as a core can have under way.
const PREFETCHED_LINES: usize = 256;
/// That suits Zen 5. Cores without AVX-512 have a few dozen misses under way at most, and on Zen 3
/// chunks this short are 25% faster, unless their keys are hashed side by side.
const SHORT_CHUNK: usize = 16;

/// Whether so many keys repay setting up the stages. Out of the cache, the prefetching soon does.
#[inline(always)]
pub fn pays(array_bytes: usize, count: usize) -> bool {
    count >= if array_bytes <= CACHED_BYTES { 32 } else { 10 }
}

/// What a filter does at each stage. They are called once a chunk, so one copy of the loops below
/// serves every kind at no real cost.
#[expect(clippy::type_complexity, reason = "each is used once")]
pub struct Stages<'a> {
    /// Hashes the keys from this number on.
    pub hash: &'a dyn Fn(usize, &mut [u64], &mut [u64]),
    /// Fetches the cache lines of this many rounds.
    pub prefetch: &'a dyn Fn(u32, Hashes<'_>),
    /// Fills in the answers, and returns how many are true.
    pub probe: &'a dyn Fn(Hashes<'_>, &mut [bool]) -> usize,
    /// How many rounds to fetch for absent keys, and for present ones.
    pub depths: [u32; 2],
    pub hashes_side_by_side: bool,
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
    /// Shows `report` the answers for `count` keys in order, and returns how many were true.
    pub fn run(&self, array_bytes: usize, count: usize, report: &mut dyn FnMut(&[bool])) -> usize {
        let prefetches_early = !self.hashes_side_by_side && current_level() >= level::AVX512;
        if array_bytes > if prefetches_early { L2_BYTES } else { CACHED_BYTES } {
            self.run_ahead(count, report)
        } else if count <= CHUNK {
            // Setting up a full chunk takes as long as probing 64 keys.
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

    #[inline(never)]
    fn run_ahead(&self, count: usize, report: &mut dyn FnMut(&[bool])) -> usize {
        let (mut arriving, mut waiting) = (&mut Chunk::<{ CHUNK / 2 }>::new(), &mut Chunk::new());
        // A short batch would be over before its answers showed which depth is right.
        let (mut first, mut total, mut depth) = (0, 0, self.depths[usize::from(count <= CHUNK)]);
        let is_short = !self.hashes_side_by_side && current_level() < level::AVX512;
        while first < count {
            let len =
                if is_short { SHORT_CHUNK } else { (PREFETCHED_LINES / depth.max(1) as usize).next_multiple_of(32) };
            (self.prefetch)(depth, arriving.hash(self, first, len.min(count - first)));
            first += arriving.len;
            if waiting.len > 0 {
                let present = waiting.probe(self, report);
                // Later rounds are worth fetching only while many keys reach them.
                (total, depth) = (total + present, self.depths[usize::from(present > waiting.len / 4)]);
            }
            core::mem::swap(&mut arriving, &mut waiting);
        }
        total + waiting.probe(self, report)
    }
}

#[inline(always)]
pub fn count_present(answers: &[bool]) -> usize {
    // Sums of bytes fill a vector best, and half a chunk cannot overflow one.
    answers
        .chunks(CHUNK / 2)
        .map(|half| usize::from(half.iter().fold(0_u8, |sum, &present| sum + u8::from(present))))
        .sum()
}
