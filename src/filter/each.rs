//! One key against many filters.

use core::cell::Cell;

use super::Filter;
use crate::batch::each::{Filters, check_each};
use crate::kind::{self, Parts};
use crate::plan::Version;
use crate::{Error, Key, Kind};

impl<A> Filter<'_, A> {
    /// Checks one key in each filter, and returns how many may have it. The answers are those of a
    /// loop, but a run of blocked filters with one seed shares the work of hashing.
    ///
    /// # Errors
    /// [`Error::BadLength`] unless `answers` has one place for each filter.
    pub fn check_each<Via>(
        filters: &[&Self],
        key: impl Key<Via>,
        answers: Option<&mut [bool]>,
    ) -> Result<usize, Error> {
        match answers {
            Some(answers) if answers.len() != filters.len() => Err(Error::BadLength),
            Some(answers) => {
                let answers = Cell::from_mut(answers).as_slice_of_cells();
                check_each(filters, key.key_bytes().as_ref(), |index, answer| answers[index].set(answer))
            }
            None => check_each(filters, key.key_bytes().as_ref(), |_, _| {}),
        }
    }
}

impl<A> Filters for &[&Filter<'_, A>] {
    fn count(self) -> usize {
        self.len()
    }

    #[inline(always)]
    fn if_blocked<T>(self, index: usize, visit: impl FnOnce(Parts<'_>) -> Option<T>) -> Option<T> {
        let filter = self
            .get(index)
            .filter(|filter| (filter.plan.kind, filter.plan.version) == (Kind::Blocked, Version::Two))?;
        visit(filter.parts())
    }

    fn check(self, index: usize, key: &[u8]) -> Result<bool, Error> {
        Ok(self.get(index).is_none_or(|filter| kind::check(&filter.plan, filter.memory.read_only(), key) != 0))
    }
}
