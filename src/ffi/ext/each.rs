//! One key against many filters.

use core::ffi::c_void;
use core::slice;

use super::{bytes, status};
use crate::array::ReadOnly;
use crate::ffi::handle::{bloom, to_read};
use crate::ffi::tag::Tag;
use crate::filter::each::{Filters, Parts, check_each};
use crate::plan::Version;
use crate::{Error, Kind, Plan};

/// Checks one key in each of `count` filters, of any kinds. The answers are those of a loop over
/// `bloom_check`, but a run of blocked filters with one seed shares the work of hashing. Unless it is
/// NULL, `answers` gets a 0 or 1 for each filter.
///
/// Returns how many answers were 1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomx_check_each(
    filters: *const *const bloom,
    count: usize,
    key: *const c_void,
    len: usize,
    answers: *mut u8,
) -> i64 {
    // SAFETY: the contract of every export; `bytes` checks the list.
    status(|| unsafe {
        let key = bytes(key, len)?;
        if bytes(filters.cast(), count.saturating_mul(size_of::<usize>()))?.is_empty() {
            return Ok(0);
        }
        let filters = slice::from_raw_parts(filters, count);
        // A bad filter stops the call before it has written an answer.
        for &handle in filters {
            if Tag(handle.as_ref().ok_or(Error::Null)?.ready).kind() != Some(Kind::Blocked) {
                to_read(handle)?;
            }
        }
        // Unwanted answers all go to one spare byte, which spares the loop a branch.
        let mut spare = 0;
        let (answers, mask) = if answers.is_null() { (&raw mut spare, 0) } else { (answers, usize::MAX) };
        let report = move |index: usize, answer: bool| answers.add(index & mask).write(answer.into());
        Ok(check_each(Ready(filters), key, report) as i64)
    })
}

/// Filters that were found ready.
#[derive(Clone, Copy)]
struct Ready<'a>(&'a [*const bloom]);

impl Filters for Ready<'_> {
    fn count(self) -> usize {
        self.0.len()
    }

    #[inline(always)]
    fn if_blocked<T>(self, index: usize, visit: impl FnOnce(&Plan, Parts<'_>) -> Option<T>) -> Option<T> {
        // SAFETY: the pointer was checked. Reads do not depend on the flags of a tag.
        let filter = unsafe {
            let handle =
                Some(&**self.0.get(index)?).filter(|handle| Tag(handle.ready).kind() == Some(Kind::Blocked))?;
            handle.lend::<ReadOnly>(Tag::new(Kind::Blocked, Version::Two, 0)).ok()?
        };
        visit(&filter.plan, filter.parts())
    }

    fn check(self, index: usize, key: &[u8]) -> bool {
        // SAFETY: the contract of every export.
        self.0
            .get(index)
            .and_then(|&handle| unsafe { to_read(handle) }.ok())
            .is_none_or(|filter| filter.check_any(key) != 0)
    }
}
