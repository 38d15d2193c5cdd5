//! The traits that Rust programs expect of a set.

use core::fmt;

use super::{Filter, View};
use crate::Plan;
use crate::array::Array;
use crate::simd::{Lanes, Portable};
use crate::storage::Header;

impl<A> fmt::Debug for Filter<'_, A> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Filter").field("plan", &self.plan).finish_non_exhaustive()
    }
}

/// An independent copy on the heap, also of a filter in a file. It panics where [`Filter::try_clone`] fails.
impl Clone for Filter<'_> {
    fn clone(&self) -> Self {
        self.try_clone().expect("no memory to clone a filter")
    }
}

/// As for a writable filter: the array is copied.
impl Clone for View<'_> {
    fn clone(&self) -> Self {
        let Filter { plan, memory } = self.try_clone().expect("no memory to clone a view");
        Self { plan, memory: memory.into_read_only() }
    }
}

/// Filters are equal if they would be stored as the same bytes. Only in classic and blocked filters
/// does that follow from having the same keys; in the others, the order of adds matters too.
impl<A, B> PartialEq<Filter<'_, B>> for Filter<'_, A> {
    fn eq(&self, other: &Filter<'_, B>) -> bool {
        let [ours, theirs] = [self.chunks(), other.chunks()];
        // Only the last chunk can have a tail.
        let vectors = |chunk| Array::vectors::<1>(chunk).map(|[vector]| vector.load(Portable).to_array());
        let tail = |chunk| Array::tail(chunk).bytes();
        let header = |plan: &Plan, bytes| Header::of(&plan.with_bytes(bytes));
        header(&self.plan, ours.bytes()).bytes() == header(&other.plan, theirs.bytes()).bytes()
            && ours.flat_map(vectors).eq(theirs.flat_map(vectors))
            && ours.flat_map(tail).eq(theirs.flat_map(tail))
    }
}
