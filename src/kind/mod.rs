//! The kinds of filter. Each has a folder, and the rest of the library sees it through [`Layout`].

pub mod blocked;
pub mod classic;
pub mod counting;
pub mod generations;
mod one_key;
mod operation;
mod rounds;
mod textbook;
pub mod version1;

use core::ffi::CStr;

pub use operation::{Add, Check, Operation, Remove};

use crate::array::{Array, Atomic, Frame, Stores};
use crate::batch::Keys;
use crate::error::impossible;
use crate::hash::{Hash, Hashes, KeyHasher};
use crate::simd::Isa;
use crate::{Error, Kind, Params, Plan};

/// Evaluates `$body` with `$layout` as the [`Layout`] of a plan.
macro_rules! with_layout {
    ($plan:expr, |$layout:ident| $body:expr) => {
        $crate::kind::with_layout!($plan, $layout, $body,
            (Classic, _) => classic::Classic,
            (Blocked, Two) => blocked::Blocked,
            (Counting, Two) => counting::Counting,
            (Growing, _) => generations::growing::Growing,
            (Window, _) => generations::window::Window,
            (Blocked, One) => version1::OldBlocked,
            (Counting, One) => version1::OldCounting,
        )
    };
    ($plan:expr, $layout:ident, $body:expr, $(($kind:ident, $version:pat) => $($path:ident)::+,)*) => {{
        use $crate::plan::Version::{One, Two};
        match ($plan.kind, $plan.version) {
            $(($crate::Kind::$kind, $version) => {
                type $layout = $crate::kind::$($path)::+;
                $body
            })*
        }
    }};
}
pub(crate) use with_layout;

/// Completes a request by the [`Model`](crate::plan::Model) of its kind.
#[cold]
pub fn solve(request: &Params) -> Result<Plan, Error> {
    match request.kind {
        Kind::Classic => request.solve(classic::model::DoubleHashing),
        Kind::Blocked => request.solve(blocked::GEOMETRY),
        Kind::Counting => request.solve(counting::model::TwoChoices),
        Kind::Growing => request.solve(generations::model::Policy::Growing),
        Kind::Window => request.solve(generations::model::Policy::Window),
    }
}

/// All that makes a kind: its geometry, probe, merge rule and estimate.
pub trait Layout {
    #[cfg_attr(not(feature = "capi"), allow(dead_code, reason = "bloom_print shows it"))]
    const NAME: &CStr;
    /// Whether it is ours: seeded, in our file format, and on a cache line behind its header.
    /// libbloom's array is a bare `malloc` block.
    const NATIVE: bool = true;
    const REMOVES: bool = false;
    /// Whether it has [`Layout::combine`].
    const COMBINES: bool = false;
    /// Whether single calls go through one shared function, and are not inlined into each caller.
    const IS_RARE: bool = false;
    /// Whether adds allocate annexes.
    const GROWS: bool = false;
    /// How many rounds it takes to reject most absent keys.
    const ROUNDS_TO_REJECT: u32 = 1;

    type Probe<'a, S: Copy>: Probe<S>;

    /// Whether every probe of a key lands in the array. Files and C structs can claim anything.
    fn fits(plan: &Plan) -> bool;

    /// How many places in the array a key visits.
    fn rounds(plan: &Plan) -> u32;

    /// `None` only if the plan does not fit.
    fn probe<'a, S: Copy>(plan: &Plan, frame: Frame<'a>, array: Array<'a, S>) -> Option<Self::Probe<'a, S>>;

    /// Makes an empty filter of an array of zeros.
    fn prepare(_plan: &Plan, _array: Array<'_, Atomic>) {}

    /// Whether a stored array can be used.
    fn is_well_formed(_array: Array<'_>) -> bool {
        true
    }

    fn reset(_frame: Frame<'_>, array: Array<'_, Atomic>) {
        array.clear();
    }

    /// `frames` are ours and theirs.
    fn combine(
        _how: SetOperation,
        _plan: &Plan,
        _ours: Array<'_, impl Stores>,
        _theirs: Array<'_>,
        _frames: [Frame<'_>; 2],
    ) {
        impossible(())
    }

    fn estimate(plan: &Plan, frame: Frame<'_>, array: Array<'_>) -> Estimate;

    /// By default, whether the keys are above the capacity by more than the noise of their estimate.
    fn is_overfull(plan: &Plan, now: &Estimate) -> bool {
        let capacity = plan.entries as f64;
        capacity > 0.0 && now.keys > capacity + (0.02 * capacity).max(3.0 * libm::sqrt(capacity))
    }

    /// Hashes a key and applies `operation`. The answer is C's 0 or 1: with nothing left to
    /// convert, an export can end in a tail call.
    #[inline(always)]
    fn one_key<S: Copy>(
        operation: impl Operation<S>,
        plan: &Plan,
        frame: Frame<'_>,
        probe: Self::Probe<'_, S>,
        key: &[u8],
    ) -> i32 {
        let Some(hasher) = plan.hasher(frame) else { return impossible(1) };
        one_key::run(operation, probe, Self::rounds(plan), hasher, key)
    }

    /// Hashes a chunk of a batch.
    #[inline(always)]
    fn hash_all(plan: &Plan, frame: Frame<'_>, keys: impl Keys, firsts: &mut [u64], steps: &mut [u64]) {
        let Some(hasher) = plan.hasher(frame) else { return impossible(()) };
        keys.hash_all(hasher, firsts, steps);
    }
}

/// An array as one kind reads and writes it. It sees hashes, and never a key's bytes.
pub trait Probe<S>: Copy {
    /// Whether batches get a kernel for AVX-512 too.
    const GAINS_FROM_AVX512: bool = false;
    /// Whether its code is too long for many copies. Batches then call the kernels of single keys.
    const IS_LONG: bool = false;

    /// Starts to fetch what one of the `rounds` will need.
    fn prefetch(self, rounds: u32, hash: Hash, round: u32);

    fn contains(self, isa: impl Isa, rounds: u32, hash: Hash) -> bool;

    /// Returns whether the key seemed present before.
    fn insert(self, isa: impl Isa, rounds: u32, hash: Hash) -> bool
    where
        S: Stores;

    /// Returns whether the key seemed present before. Only for a layout that [`Layout::REMOVES`].
    #[inline(always)]
    fn remove(self, _isa: impl Isa, _rounds: u32, _hash: Hash) -> bool
    where
        S: Stores,
    {
        impossible(false)
    }

    #[inline(always)]
    fn contains_all(self, isa: impl Isa, rounds: u32, hashes: Hashes<'_>, answers: &mut [bool]) {
        Check.each(isa, self, rounds, hashes, answers);
    }

    #[inline(always)]
    fn insert_all(self, isa: impl Isa, rounds: u32, hashes: Hashes<'_>, answers: &mut [bool])
    where
        S: Stores,
    {
        Add.each(isa, self, rounds, hashes, answers);
    }
}

#[derive(Clone, Copy)]
pub enum SetOperation {
    Merge,
    Intersect,
}

impl SetOperation {
    /// The rule of the kinds whose cells are bits.
    fn on_bits(self, ours: Array<'_, impl Stores>, theirs: Array<'_>) {
        use crate::array::{BitAnd, BitOr, combine};
        match self {
            Self::Merge => combine(ours, theirs, BitOr),
            Self::Intersect => combine(ours, theirs, BitAnd),
        }
    }
}

/// What an array's contents say: see [`Stats`](crate::Stats).
pub struct Estimate {
    pub fill: f64,
    pub keys: f64,
    pub error: f64,
}

impl Plan {
    /// `None` unless the frame is of version 2.
    #[inline(always)]
    pub(crate) fn hasher<'a>(&self, frame: Frame<'a>) -> Option<KeyHasher<'a>> {
        frame.last().map(|secrets| KeyHasher { secrets, has_128_bits: self.hash_bits == 128 })
    }

    /// See [`Layout::NATIVE`].
    #[inline(always)]
    pub(crate) fn is_native(&self) -> bool {
        with_layout!(self, |L| L::NATIVE)
    }

    /// See [`Layout::fits`].
    #[inline(always)]
    pub(crate) fn fits(&self) -> bool {
        with_layout!(self, |L| L::fits(self))
    }
}
