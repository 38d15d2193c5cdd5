//! One key against many filters.

use core::cell::Cell;

use super::Filter;
use crate::array::{Blocks, ReadOnly};
use crate::kind::blocked::Blocked;
use crate::kind::{Layout, Probe};
use crate::plan::Version;
use crate::simd::{dispatch, opaque};
use crate::{Error, Key, Kind, Plan};

/// How many filters ahead to prefetch. With 1,000 filters of 13 KB that halves the time.
const LOOKAHEAD: usize = 16;

/// A list of filters.
pub trait Filters: Copy {
    fn count(self) -> usize;
    /// Shows `visit` a filter, if it is quick to see that it is a blocked one of today's version.
    fn if_blocked<T>(self, index: usize, visit: impl FnOnce(&Plan, Parts<'_>) -> Option<T>) -> Option<T>;
    /// Fetches what a blocked filter would read for `hash`; the index may be past the end. It pays only
    /// where the block's address waits for a header.
    #[inline(always)]
    fn prefetch(self, _index: usize, _hash: u64) {}
    fn check(self, index: usize, key: &[u8]) -> Result<bool, Error>;
}

pub type Parts<'a> = (crate::array::Frame<'a>, crate::array::Array<'a, ReadOnly>);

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

    #[inline(always)]
    pub(crate) fn parts(&self) -> Parts<'_> {
        (self.memory.frame(), self.memory.array())
    }
}

impl<A> Filters for &[&Filter<'_, A>] {
    fn count(self) -> usize {
        self.len()
    }

    #[inline(always)]
    fn if_blocked<T>(self, index: usize, visit: impl FnOnce(&Plan, Parts<'_>) -> Option<T>) -> Option<T> {
        let filter = self
            .get(index)
            .filter(|filter| (filter.plan.kind, filter.plan.version) == (Kind::Blocked, Version::Two))?;
        visit(&filter.plan, filter.parts())
    }

    fn check(self, index: usize, key: &[u8]) -> Result<bool, Error> {
        Ok(self.get(index).is_none_or(|filter| filter.check_any(key) != 0))
    }
}

pub fn check_each(filters: impl Filters, key: &[u8], report: impl Fn(usize, bool) + Copy) -> Result<usize, Error> {
    let (mut index, mut present) = (0, 0);
    while index < filters.count() {
        let hash_once = |plan: &Plan, (frame, _): Parts<'_>| {
            let hasher = plan.hasher(frame).filter(|hasher| !hasher.has_128_bits)?;
            Some((plan.seed, plan.hashes, hasher.secrets.hash(0, key)))
        };
        let (end, found) = match filters.if_blocked(index, hash_once) {
            Some((seed, hashes, hash)) => check_run(filters, index, (seed, hashes), hash, report),
            None => (index, 0),
        };
        if end == index {
            let answer = filters.check(index, key)?;
            report(index, answer);
            present += usize::from(answer);
        }
        (index, present) = (end.max(index + 1), present + found);
    }
    Ok(present)
}

dispatch! {
    /// Goes on while filters have this seed and these hashes. Returns where it stopped, and how many had the key.
    fn check_run(isa <= VECTOR, filters: impl Filters, first: usize, shared: (u64, u8), hash: u64, report: impl Fn(usize, bool)) -> (usize, usize) {
        let (mut index, mut present) = (first, 0);
        // With the rounds a constant, the mask is made once, before the loop.
        macro_rules! run {
            ($hashes:expr) => {
                while let Some(answer) = filters.if_blocked(index, #[inline(always)] |plan, (_, array)| {
                    let blocks = Blocks::<_, 1>::new(array).filter(|_| (plan.seed, plan.hashes, plan.hash_bits) == (shared.0, $hashes, 64))?;
                    Some(blocks.contains(isa, Blocked::rounds(plan), hash.into()))
                }) {
                    filters.prefetch(index + LOOKAHEAD, hash);
                    // With two uses in sight, LLVM takes six instructions for the test and not one.
                    let answer = opaque(answer.into());
                    report(index, answer as u8 != 0);
                    (index, present) = (index + 1, present + answer as usize);
                }
            };
        }
        if shared.1 == 8 { run!(8) } else { run!(shared.1) }
        (index, present)
    }
}
