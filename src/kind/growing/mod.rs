//! The growing filter. Each generation is a line that describes it, and then its blocks. The newest
//! comes first. Those that were loaded share one array, and each later one is an annex.

pub mod model;

use core::ffi::CStr;

use self::model::{FIRST_CAPACITY, LINE_BYTES, error_of_generation, next_capacity};
use crate::array::{Array, Atomic, Block, Blocks, Chunks, Heap, Stores};
use crate::hash::{Hash, Hashes};
use crate::kind::blocked::{Blocked, GEOMETRY, census};
use crate::kind::{Estimate, Layout, Parts, Probe};
use crate::plan::Model;
use crate::simd::Isa;
use crate::{Error, Plan};

/// The words of a generation's first line.
const BYTES: usize = 0;
const NUMBER: usize = 1;
const CAPACITY: usize = 2;
const KEYS: usize = 3;

pub struct Growing;

impl Layout for Growing {
    const NAME: &CStr = c"growing";
    const GROWS: bool = true;

    type Probe<'a, S: Copy> = Generations<'a, S>;

    fn fits(plan: &Plan) -> bool {
        Blocked::fits(plan) && plan.bytes > LINE_BYTES
    }

    #[inline(always)]
    fn probe<S: Copy>(Parts { plan, frame, array }: Parts<'_, S>) -> Option<Generations<'_, S>> {
        Some(Generations { chunks: Chunks::new(array, frame), error: plan.error })
    }

    fn prepare(Parts { plan, array, .. }: Parts<'_, Atomic>) {
        let (bytes, error) = (plan.bytes.saturating_sub(LINE_BYTES) as u64, error_of_generation(plan.error, 0));
        let (capacity, _) = GEOMETRY.capacity_of(8 * bytes, error, Some(plan.hashes));
        if let Some(line) = array.first_line() {
            line.set_word(BYTES, bytes);
            line.set_word(CAPACITY, capacity);
        }
    }

    fn first_bytes(Parts { array, .. }: Parts<'_>) -> usize {
        within(array).last().map_or(array.len(), |oldest| LINE_BYTES + oldest.blocks.array().len())
    }

    fn is_well_formed(_: &Plan, array: Array<'_>) -> bool {
        within(array).map(|generation| LINE_BYTES + generation.blocks.array().len()).sum::<usize>() == array.len()
    }

    /// Other threads may be reading any generation, so none is freed.
    fn reset(Parts { frame, array, .. }: Parts<'_, Atomic>) {
        for generation in Chunks::new(array, frame).flat_map(within) {
            generation.line.set_word(KEYS, 0);
            generation.blocks.array().clear();
        }
    }

    fn estimate(Parts { plan, frame, array }: Parts<'_>) -> Estimate {
        let (mut all, bytes) = (Estimate { fill: 0.0, keys: 0.0, error: 0.0 }, Chunks::new(array, frame).bytes());
        for blocks in Chunks::new(array, frame).flat_map(within).map(|generation| generation.blocks.array()) {
            let one = census::of_bits(blocks).estimate(GEOMETRY, &plan.with_bytes(blocks.len()));
            all.fill += one.fill * (LINE_BYTES + blocks.len()) as f64 / bytes as f64;
            (all.keys, all.error) = (all.keys + one.keys, (all.error + one.error).min(1.0));
        }
        all
    }

    fn is_overfull(parts: Parts<'_>, now: &Estimate) -> bool {
        now.error > parts.plan.error
    }
}

#[derive(Clone, Copy)]
struct Generation<'a, S> {
    line: Block<'a, S, 2>,
    blocks: Blocks<'a, S, 1>,
}

impl<'a, S: Copy> Generation<'a, S> {
    #[inline(always)]
    fn at_start_of(array: Array<'a, S>) -> Option<Self> {
        let line = array.first_line()?;
        let bytes = usize::try_from(line.word(BYTES)).ok().filter(|&bytes| bytes <= array.len() - LINE_BYTES)?;
        Some(Self { line, blocks: Blocks::new(array.part(LINE_BYTES, bytes))? })
    }
}

impl<S: Copy> PartialEq for Generation<'_, S> {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        self.line.vector(0) == other.line.vector(0)
    }
}

#[inline(always)]
fn has(isa: impl Isa, blocks: Blocks<'_, impl Copy, 1>, rounds: u32, hash: Hash) -> bool {
    isa.shared_if_portable(
        #[inline(always)]
        || blocks.contains(isa, rounds, hash),
    )
}

/// The generations in one array.
#[inline(always)]
fn within<S: Copy>(mut rest: Array<'_, S>) -> impl Iterator<Item = Generation<'_, S>> {
    core::iter::from_fn(
        #[inline(always)]
        move || {
            Generation::at_start_of(rest)
                .inspect(|generation| rest = rest.part(LINE_BYTES + generation.blocks.array().len(), usize::MAX))
        },
    )
}

#[derive(Clone, Copy)]
pub struct Generations<'a, S> {
    chunks: Chunks<'a, S>,
    error: f64,
}

impl<'a, S: Copy> Generations<'a, S> {
    #[inline(always)]
    fn current(self) -> Option<Generation<'a, S>> {
        self.chunks.now().next().and_then(Generation::at_start_of)
    }

    /// Shows `visit` the blocks of each generation, newest first, until it returns false. An annex
    /// is one generation, so its first line need not be read.
    #[inline(always)]
    fn each(self, mut visit: impl FnMut(Blocks<'a, S, 1>) -> bool) {
        let Chunks { annexes, own, .. } = self.chunks.now();
        for annex in annexes {
            let Some(blocks) = Blocks::new(annex.part(LINE_BYTES, usize::MAX)) else { return };
            if !visit(blocks) {
                return;
            }
        }
        let Some(own) = own else { return };
        for generation in within(own) {
            if !visit(generation.blocks) {
                return;
            }
        }
    }

    /// Whether any generation that is newer than `end` has the key. No load waits for the answer of
    /// another, so their cache misses overlap.
    #[inline(always)]
    fn any_has(self, isa: impl Isa, rounds: u32, hash: Hash, end: Option<Generation<'a, S>>) -> bool {
        let mut present = false;
        self.each(
            #[inline(always)]
            |blocks| {
                let is_newer = end.is_none_or(|end| end.blocks.pick(0).vector(0) != blocks.pick(0).vector(0));
                present |= is_newer && has(isa, blocks, rounds, hash);
                is_newer
            },
        );
        present
    }
}

impl<S: Stores> Generations<'_, S> {
    /// Starts the generation after `full`. Without memory, `full` takes a sixteenth more keys before the next try.
    #[cold]
    #[inline(never)]
    fn grow(self, full: Generation<'_, S>, rounds: u32) {
        let chunks = self.chunks.now();
        if chunks.flat_map(within).next() != Some(full) {
            return;
        }
        // A stored line can claim any capacity, and a header any error. No honest generation has more keys than
        // bits, or takes four times the bits a key of the first.
        let bits_of = |generation: Generation<'_, S>| 8 * generation.blocks.array().len() as u64;
        let (so_far, most_bits_a_key) = chunks.flat_map(within).fold((0_u64, 0), |(sum, _), generation| {
            let capacity = generation.line.word(CAPACITY).min(bits_of(generation));
            (sum.saturating_add(capacity), 4 * bits_of(generation).div_ceil(capacity.max(FIRST_CAPACITY)))
        });
        let make = || {
            let (number, capacity) =
                (full.line.word(NUMBER).saturating_add(1), next_capacity(so_far.max(FIRST_CAPACITY)));
            let (bits, _) =
                GEOMETRY.size_for(capacity, error_of_generation(self.error, number), Some(8 * rounds as u8))?;
            let bits = bits.min(capacity.saturating_mul(most_bits_a_key.max(16)) / 512 * 512);
            let mut annex = Heap::zeroed(usize::try_from(bits / 8).map_err(|_| Error::TooLarge)? + LINE_BYTES, true)?;
            let line = [bits / 8, number, capacity].map(u64::to_le_bytes);
            annex.bytes().iter_mut().zip(line.as_flattened()).for_each(|(to, from)| *to = *from);
            Ok::<_, Error>(annex)
        };
        match make() {
            Ok(annex) => chunks.push(annex),
            Err(_) => full.line.set_word(KEYS, full.line.word(CAPACITY) / 16 * 15),
        }
    }
}

impl<S: Copy> Probe<S> for Generations<'_, S> {
    const IS_LONG: bool = true;

    #[inline(always)]
    fn contains(self, isa: impl Isa, rounds: u32, hash: Hash) -> bool {
        self.any_has(isa, rounds, hash, None)
    }

    /// Goes generation by generation, so that the list is walked once for all keys.
    #[inline(always)]
    fn contains_all(self, isa: impl Isa, rounds: u32, hashes: Hashes<'_>) -> u64 {
        let mut found = 0;
        self.each(
            #[inline(always)]
            |blocks| {
                found |= blocks.contains_all(isa, rounds, hashes);
                true
            },
        );
        found
    }

    #[inline(always)]
    fn prefetch_all(self, rounds: u32, hashes: Hashes<'_>, depth: u32) {
        self.each(
            #[inline(always)]
            |blocks| {
                blocks.prefetch_all(rounds, hashes, depth);
                blocks.array().len() >= Growing::CACHED_BYTES
            },
        );
    }

    /// Two threads that add one key may disagree on the current generation, and each be first in its own.
    /// So an add counts as new only in a generation that is still current afterwards.
    #[inline(always)]
    fn insert(self, isa: impl Isa, rounds: u32, hash: Hash) -> bool
    where
        S: Stores,
    {
        let (Some(mut generation), mut earlier) = (self.current(), None) else { return crate::error::impossible(true) };
        while !self.any_has(isa, rounds, hash, earlier) && !generation.blocks.insert(isa, rounds, hash) {
            S::fence();
            let current = self.current().unwrap_or(generation);
            let keys = generation.line.change_word(KEYS, |keys| keys.saturating_add(1)).saturating_add(1);
            if keys >= generation.line.word(CAPACITY) {
                self.grow(generation, rounds);
            }
            if current == generation {
                return false;
            }
            (earlier, generation) = (Some(generation), current);
        }
        true
    }
}
