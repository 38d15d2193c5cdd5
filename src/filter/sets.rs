//! Operations on a filter as a whole set.

use super::Filter;
use crate::Error;
use crate::array::{Sharing, with_stores};
use crate::kind::{Layout, Parts, SetOperation, window, with_layout};

impl Filter<'_> {
    /// Empties the filter. A key that is added meanwhile may count as added before. A filter
    /// that has grown keeps its memory, and a timed window its time.
    pub fn reset(&self) {
        with_layout!(self.plan, |L| L::reset(self.parts().with(self.memory.atomic_array())));
    }

    /// Gives a timed window the time, in the unit of its span. Call it before the adds and checks of that time.
    /// Any thread or process may do so, as often as it likes; a time that is not later changes nothing.
    ///
    /// # Errors
    /// [`Error::WrongKind`] unless the filter is a timed window.
    #[inline(always)]
    pub fn advance_to(&self, now: u64) -> Result<(), Error> {
        if self.plan.span == 0 {
            return Err(Error::WrongKind);
        }
        window::advance_to(
            Parts { frame: self.memory.writable_frame(), ..self.parts() }.with(self.memory.atomic_array()),
            now,
        );
        Ok(())
    }

    /// Always fails, since a window that both adds and a clock age loses keys. Use [`Filter::timed`].
    ///
    /// # Errors
    /// [`Error::WrongKind`].
    pub fn advance(&self) -> Result<(), Error> {
        Err(Error::WrongKind)
    }

    /// Adds every key of `other`. Counting filters add their counts.
    ///
    /// # Errors
    /// [`Error::Mismatch`] unless both have the same layout and seed. Classic filters must
    /// also have the same entries and error. [`Error::WrongKind`] for a growing filter or a window.
    pub fn merge<A>(&self, other: &Filter<'_, A>) -> Result<(), Error> {
        self.combine(self.memory.sharing(), other, SetOperation::Merge)
    }

    /// [`merge`](Filter::merge) without atomics.
    ///
    /// # Errors
    /// As for `merge`.
    pub fn merge_mut<A>(&mut self, other: &Filter<'_, A>) -> Result<(), Error> {
        self.combine(self.memory.sharing_if_exclusive(), other, SetOperation::Merge)
    }

    /// Keeps the keys that `other` has too. Counting filters keep the lower count.
    ///
    /// More false positives stay than in a filter built from the common keys alone.
    ///
    /// # Errors
    /// [`Error::Mismatch`] unless both have the same layout and seed. Classic filters must
    /// also have the same entries and error. [`Error::WrongKind`] for a growing filter or a window.
    pub fn intersect<A>(&self, other: &Filter<'_, A>) -> Result<(), Error> {
        self.combine(self.memory.sharing(), other, SetOperation::Intersect)
    }

    /// [`intersect`](Filter::intersect) without atomics.
    ///
    /// # Errors
    /// As for `intersect`.
    pub fn intersect_mut<A>(&mut self, other: &Filter<'_, A>) -> Result<(), Error> {
        self.combine(self.memory.sharing_if_exclusive(), other, SetOperation::Intersect)
    }

    #[inline(never)]
    fn combine<A>(&self, sharing: Sharing, other: &Filter<'_, A>, how: SetOperation) -> Result<(), Error> {
        if !with_layout!(self.plan, |L| L::COMBINES) {
            return Err(Error::WrongKind);
        } else if !self.plan.combines_with(&other.plan) {
            return Err(Error::Mismatch);
        }
        // A merge with itself would meet the cells that it has made, and count them again.
        let counts_itself = with_layout!(self.plan, |L| L::REMOVES) && self.memory.start() == other.memory.start();
        let copy = match how {
            SetOperation::Merge if counts_itself => Some(other.try_clone()?),
            SetOperation::Merge if with_layout!(self.plan, |L| L::merges_better_from_a_copy(other.parts())) => {
                other.try_clone().ok()
            }
            _ => None,
        };
        let theirs = copy.as_ref().map_or(other.parts(), Filter::parts);
        let ours = Parts { frame: self.memory.writable_frame(), ..self.parts() };
        with_layout!(self.plan, |L| {
            let chosen = self.memory.atomic_array().choose_stores(sharing, L::REENTRANT);
            with_stores!(chosen, |array| L::combine(how, ours.with(array), theirs));
        });
        Ok(())
    }
}
