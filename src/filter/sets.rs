//! Operations on a filter as a whole set.

use super::Filter;
use crate::cells::{Cells, Combine, Mode, Sharing, with_writer};
use crate::cpu::dispatch;
use crate::probe::combine::{BitAnd, BitOr, CappedSum, Minimum};
use crate::{Error, Kind, Plan};

/// A writer gives up its turn after this many bytes, so that another thread never waits long.
const BYTES_PER_TURN: usize = 1 << 20;

impl Filter<'_> {
    /// Empties the filter. A key that is added meanwhile may count as added before.
    pub fn reset(&self) {
        with_writer!(self.writer(self.memory.sharing()), |cells| cells.clear());
    }

    /// Adds every key of `other`. Counting filters add their counts.
    ///
    /// # Errors
    /// [`Error::Mismatch`] unless both have the same plan.
    pub fn merge<A>(&self, other: &Filter<'_, A>) -> Result<(), Error> {
        self.combine(self.memory.sharing(), other, BitOr, CappedSum)
    }

    /// [`merge`](Filter::merge) without atomics.
    ///
    /// # Errors
    /// As for `merge`.
    pub fn merge_mut<A>(&mut self, other: &Filter<'_, A>) -> Result<(), Error> {
        self.combine(Sharing::Nobody, other, BitOr, CappedSum)
    }

    /// Keeps the keys that `other` has too. Counting filters keep the lower count.
    ///
    /// More false positives stay than in a filter built from the common keys alone.
    ///
    /// # Errors
    /// [`Error::Mismatch`] unless both have the same plan.
    pub fn intersect<A>(&self, other: &Filter<'_, A>) -> Result<(), Error> {
        self.combine(self.memory.sharing(), other, BitAnd, Minimum)
    }

    /// [`intersect`](Filter::intersect) without atomics.
    ///
    /// # Errors
    /// As for `intersect`.
    pub fn intersect_mut<A>(&mut self, other: &Filter<'_, A>) -> Result<(), Error> {
        self.combine(Sharing::Nobody, other, BitAnd, Minimum)
    }

    fn combine<A>(
        &self,
        sharing: Sharing,
        other: &Filter<'_, A>,
        bits: impl Combine,
        counters: impl Combine,
    ) -> Result<(), Error> {
        // Like libbloom, this ignores `bits_per_entry`, which hand-built filters leave unset.
        let [ours, theirs] = [self.plan, other.plan].map(|plan| Plan { bits_per_entry: 0.0, ..plan });
        if ours != theirs {
            return Err(Error::Mismatch);
        }
        for offset in (0..self.plan.bytes).step_by(BYTES_PER_TURN) {
            let theirs = other.memory.cells().part(offset, BYTES_PER_TURN);
            with_writer!(self.writer(sharing), |ours| match self.plan.kind {
                Kind::Classic | Kind::Blocked => combine_cells(ours.part(offset, BYTES_PER_TURN), theirs, bits),
                Kind::Counting => combine_cells(ours.part(offset, BYTES_PER_TURN), theirs, counters),
            });
        }
        Ok(())
    }
}

dispatch! {
    fn combine_cells(isa <= VECTOR, ours: Cells<'_, impl Mode>, theirs: Cells<'_>, rule: impl Combine) {
        ours.combine(isa, theirs, rule);
    }
}
