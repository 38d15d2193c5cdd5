//! Operations on a filter as a whole set.

use super::Filter;
use crate::array::{Sharing, with_stores};
use crate::kind::{Layout, SetOperation, with_layout};
use crate::{Error, Plan};

impl Filter<'_> {
    /// Empties the filter. A key that is added meanwhile may count as added before.
    pub fn reset(&self) {
        with_stores!(self.memory, self.memory.sharing(), |array| array.clear());
    }

    /// Adds every key of `other`. Counting filters add their counts.
    ///
    /// # Errors
    /// [`Error::Mismatch`] unless both have the same plan.
    pub fn merge<A>(&self, other: &Filter<'_, A>) -> Result<(), Error> {
        self.combine(self.memory.sharing(), other, SetOperation::Merge)
    }

    /// [`merge`](Filter::merge) without atomics.
    ///
    /// # Errors
    /// As for `merge`.
    pub fn merge_mut<A>(&mut self, other: &Filter<'_, A>) -> Result<(), Error> {
        self.combine(Sharing::Nobody, other, SetOperation::Merge)
    }

    /// Keeps the keys that `other` has too. Counting filters keep the lower count.
    ///
    /// More false positives stay than in a filter built from the common keys alone.
    ///
    /// # Errors
    /// [`Error::Mismatch`] unless both have the same plan.
    pub fn intersect<A>(&self, other: &Filter<'_, A>) -> Result<(), Error> {
        self.combine(self.memory.sharing(), other, SetOperation::Intersect)
    }

    /// [`intersect`](Filter::intersect) without atomics.
    ///
    /// # Errors
    /// As for `intersect`.
    pub fn intersect_mut<A>(&mut self, other: &Filter<'_, A>) -> Result<(), Error> {
        self.combine(Sharing::Nobody, other, SetOperation::Intersect)
    }

    fn combine<A>(&self, sharing: Sharing, other: &Filter<'_, A>, how: SetOperation) -> Result<(), Error> {
        // Like libbloom, this ignores `bits_per_entry`, which hand-built filters leave unset.
        let [ours, theirs] = [self.plan, other.plan].map(|plan| Plan { bits_per_entry: 0.0, ..plan });
        if ours != theirs {
            return Err(Error::Mismatch);
        }
        let theirs = other.memory.array();
        with_layout!(self.plan.kind, |L| with_stores!(self.memory, sharing, |ours| L::combine(how, ours, theirs)));
        Ok(())
    }
}
