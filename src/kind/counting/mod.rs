//! The counting filter: a d-left counting Bloom filter (Bonomi and others, 2006) with d = 2.
//!
//! A table has a left and a right half, both of cache lines. A key has a line in each, and a
//! fingerprint. A cell holds a fingerprint and how often it was added. A right line ends in a count
//! of the adds that found no room; while that is above 0, the line answers "maybe".
//!
//! `hashes` is the bits that a key takes: a cell of 16, 32 or 64, or 128 for one of 64 in each of
//! two tables.

mod estimate;
mod home;
mod line;
pub mod model;
mod sets;
mod table;

use core::ffi::CStr;

use self::table::{Table, with_tables};
use super::{Estimate, Layout, Parts, Probe, SetOperation};
use crate::Plan;
use crate::array::{Halves, Stores};
use crate::hash::Hash;
use crate::simd::Isa;

pub struct Counting;

impl Layout for Counting {
    const NAME: &CStr = c"counting";
    const COMBINES: bool = true;
    const REMOVES: bool = true;
    const INLINES: bool = true;

    type Probe<'a, S: Copy> = Halves<'a, S>;

    #[inline(always)]
    fn fits(plan: &Plan) -> bool {
        let whole_tables = plan.hashes != 128 || plan.bytes.is_multiple_of(256);
        (plan.bytes != 0) & plan.bytes.is_multiple_of(128) & matches!(plan.hashes, 16 | 32 | 64 | 128) & whole_tables
    }

    /// A key visits two lines whatever its width, so this number stands for the width: 1, 2, 4 or 8.
    #[inline(always)]
    fn rounds(plan: &Plan) -> u32 {
        (plan.hashes / 16).into()
    }

    #[inline(always)]
    fn probe<S: Copy>(parts: Parts<'_, S>) -> Option<Halves<'_, S>> {
        Halves::new(parts.array)
    }

    fn combine(how: SetOperation, ours: Parts<'_, impl Stores>, theirs: Parts<'_>) {
        sets::combine(how, Self::rounds(ours.plan), ours.array.atomic(), theirs.array, [ours.frame, theirs.frame]);
    }

    fn estimate(parts: Parts<'_>) -> Estimate {
        estimate::of(parts.plan, parts.array)
    }
}

impl<S: Copy> Probe<S> for Halves<'_, S> {
    #[inline(always)]
    fn prefetch(self, rounds: u32, hash: Hash, _: u32) {
        with_tables!(self, rounds, |table| table.home_of(hash).prefetch());
    }

    #[inline(always)]
    fn contains(self, isa: impl Isa, rounds: u32, hash: Hash) -> bool {
        let mut present = true;
        with_tables!(self, rounds, |table| present = present && table.home_of(hash).contains(isa));
        present
    }

    #[inline(always)]
    fn insert(self, isa: impl Isa, rounds: u32, hash: Hash) -> bool
    where
        S: Stores,
    {
        let mut present = true;
        with_tables!(self, rounds, |table| present &= table.home_of(hash).add(isa));
        present
    }

    /// Of two tables, the first decides between racing removals.
    #[inline(always)]
    fn remove(self, isa: impl Isa, rounds: u32, hash: Hash) -> bool
    where
        S: Stores,
    {
        let mut present = rounds < 8 || self.contains(isa, 8, hash);
        with_tables!(self, rounds, |table| present = present && table.home_of(hash).remove(isa));
        present
    }
}
