//! What the rest of the library needs to know about a kind.

use core::ffi::CStr;

use super::{Operation, Probe, kernels};
use crate::Plan;
use crate::array::{Array, Atomic, Frame, Memory, ReadOnly, Stores};
use crate::error::impossible;
use crate::hash::{Hasher, KeyHasher};

/// A filter as the code of a kind sees it. It can be written if `S` is one of the [`Stores`].
#[derive(Clone, Copy)]
pub struct Parts<'a, S = ReadOnly> {
    pub plan: &'a Plan,
    pub frame: Frame<'a>,
    pub array: Array<'a, S>,
}

impl<'a> Parts<'a> {
    #[inline(always)]
    pub fn of<A>(plan: &'a Plan, memory: &'a Memory<'_, A>) -> Self {
        Self { plan, frame: memory.frame(), array: memory.array() }
    }
}

impl<'a, S> Parts<'a, S> {
    /// The same filter, with another way to write its array.
    #[inline(always)]
    pub fn with<T>(self, array: Array<'a, T>) -> Parts<'a, T> {
        Parts { plan: self.plan, frame: self.frame, array }
    }

    /// The hash of our own kinds, whose secrets end the header. Classic filters and version 1 have none.
    #[inline(always)]
    pub fn key_hasher(self) -> Option<KeyHasher<'a>> {
        self.frame.last().map(|secrets| KeyHasher { secrets, has_128_bits: self.plan.hash_bits == 128 })
    }
}

/// All that makes a kind: its geometry, probe, merge rule and estimate.
pub trait Layout {
    #[cfg_attr(not(feature = "capi"), allow(dead_code, reason = "bloom_print shows it"))]
    const NAME: &CStr;
    const REMOVES: bool = false;
    /// Whether it has [`Layout::combine`].
    const COMBINES: bool = false;
    /// Whether it cannot work without annexes, and so cannot lie in the caller's memory.
    const GROWS: bool = false;
    /// Whether a signal handler may add while it has interrupted a write to the same filter.
    const REENTRANT: bool = false;
    /// Up to this size, the CPU overlaps the loads of a batch unaided, and prefetches only cost time.
    const CACHED_BYTES: usize = 256 << 10;

    type Probe<'a, S: Copy>: Probe<S>;

    /// Whether every probe of a key lands in the array. Files and C structs can claim anything.
    fn fits(plan: &Plan) -> bool;

    /// How many places in the array a key visits.
    #[inline(always)]
    fn rounds(plan: &Plan) -> u32 {
        (plan.hashes / 8).into()
    }

    /// `None` only if the plan does not fit.
    fn probe<S: Copy>(parts: Parts<'_, S>) -> Option<Self::Probe<'_, S>>;

    /// How a batch hashes its keys. `None` makes it a loop over single calls.
    #[inline(always)]
    fn hasher<S>(parts: Parts<'_, S>) -> Option<impl Hasher> {
        parts.key_hasher()
    }

    /// A faster probe for batches, where the kind has one.
    #[inline(always)]
    fn ready_words<S: Copy>(_parts: Parts<'_, S>) -> Option<impl Probe<S>> {
        None::<Self::Probe<'_, S>>
    }

    /// Makes an empty filter of an array of zeros.
    fn prepare(_parts: Parts<'_, Atomic>) {}

    /// The size of the array when the filter was made, before it grew.
    #[cfg_attr(not(feature = "capi"), allow(dead_code, reason = "struct bloom shows it"))]
    fn first_bytes(parts: Parts<'_>) -> usize {
        parts.plan.bytes
    }

    /// Whether a stored array can be used.
    fn is_well_formed(_plan: &Plan, _array: Array<'_>) -> bool {
        true
    }

    /// Repairs what one pass in the order of addresses may have missed. `copy` was just read from `source`, which
    /// lies `offset` bytes into the array. Both start on a multiple of 128.
    fn mend_copy(_source: Array<'_>, _offset: usize, _copy: &mut [u8]) {}

    fn reset(parts: Parts<'_, Atomic>) {
        parts.array.clear();
    }

    /// The adds of a key less its removals, or more. `u64::MAX` if that is not known. Only for a layout that removes.
    fn count(_parts: Parts<'_>, _key: &[u8]) -> u64 {
        impossible(u64::MAX)
    }

    /// Whether a merge from this filter could count a key twice, unless it reads a copy that holds still.
    fn merges_better_from_a_copy(_parts: Parts<'_>) -> bool {
        false
    }

    /// By default, the rule of the kinds whose cells are bits.
    fn combine(how: SetOperation, ours: Parts<'_, impl Stores>, theirs: Parts<'_>) {
        debug_assert!(Self::COMBINES);
        ours.array.combine(theirs.array, matches!(how, SetOperation::Merge));
    }

    fn estimate(parts: Parts<'_>) -> Estimate;

    fn is_overfull(parts: Parts<'_>, now: &Estimate) -> bool {
        exceeds(now.keys, parts.plan.entries)
    }

    /// Hashes a key and applies `operation`. The answer is C's 0 or 1, so that an export has nothing
    /// to convert and can end in a tail call.
    #[inline(always)]
    fn one_key<S: Copy>(operation: impl Operation<S>, parts: Parts<'_, S>, key: &[u8]) -> i32 {
        let (Some(probe), Some(hasher)) = (Self::probe(parts), parts.key_hasher()) else { return impossible(1) };
        kernels::run(operation, probe, Self::rounds(parts.plan), hasher, key)
    }
}

/// Whether an estimate of the keys is above the capacity by more than its own noise.
pub fn exceeds(keys: f64, capacity: u64) -> bool {
    let capacity = capacity as f64;
    capacity > 0.0 && keys > capacity + (0.02 * capacity).max(3.0 * libm::sqrt(capacity))
}

#[derive(Clone, Copy)]
pub enum SetOperation {
    Merge,
    Intersect,
}

/// What an array's contents say: see [`Stats`](crate::Stats).
pub struct Estimate {
    pub fill: f64,
    pub keys: f64,
    pub error: f64,
}
