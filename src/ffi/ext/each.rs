//! One key against many filters.

use core::ffi::c_void;
use core::mem::MaybeUninit;
use core::slice;

use super::{bytes, status};
use crate::array::{ReadOnly, fastrange};
use crate::batch::each::{Filters, check_each};
use crate::ffi::handle::{bloom, to_read};
use crate::ffi::tag::Tag;
use crate::kind::{self, Parts};
use crate::plan::Version;
use crate::simd::prefetch;
use crate::storage::native::header_len;
use crate::{Error, Kind};

/// How many answers the stack holds.
const PART: usize = 4096;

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
    // SAFETY: C passes pointers that are NULL or valid; `bytes` checks the list. `check_each` reports each index of its
    // part, and no other.
    status(|| unsafe {
        let key = bytes(key, len)?;
        if bytes(filters.cast(), count.saturating_mul(size_of::<usize>()))?.is_empty() {
            return Ok(0);
        }
        let filters = slice::from_raw_parts(filters, count);
        // A bad filter must stop the call before it has written an answer. So the answers for the first
        // part are held back, and any later filters are looked at twice.
        let later = Handles(filters.get(PART..).unwrap_or_default());
        for (index, &handle) in later.0.iter().enumerate() {
            if later.if_blocked(index, |_| Some(())).is_none() {
                to_read(handle)?;
            }
        }
        let (mut held, mut present) = (MaybeUninit::<[u8; PART]>::uninit(), 0);
        let held = held.as_mut_ptr().cast::<u8>();
        for (number, part) in filters.chunks(PART).enumerate() {
            present += check_each(Handles(part), key, move |index, answer| held.add(index).write(answer.into()))?;
            if !answers.is_null() {
                held.copy_to_nonoverlapping(answers.add(number * PART), part.len());
            }
        }
        Ok(present as i64)
    })
}

/// Any of them may be NULL, or not ready.
#[derive(Clone, Copy)]
struct Handles<'a>(&'a [*const bloom]);

impl<'a> Handles<'a> {
    #[inline(always)]
    fn get(self, index: usize) -> Option<&'a bloom> {
        // SAFETY: C passes pointers that are NULL or valid.
        unsafe { self.0.get(index)?.as_ref() }
    }
}

impl Filters for Handles<'_> {
    fn count(self) -> usize {
        self.0.len()
    }

    #[inline(always)]
    fn if_blocked<T>(self, index: usize, visit: impl FnOnce(Parts<'_>) -> Option<T>) -> Option<T> {
        let handle = self.get(index).filter(|handle| Tag(handle.ready).kind() == Some(Kind::Blocked))?;
        // SAFETY: C passes valid filters, and this one is blocked. Reads do not depend on the flags of a tag.
        let filter =
            unsafe { handle.lend::<ReadOnly>(Tag::new(Kind::Blocked, Version::Two, 0), Kind::Blocked, Version::Two) }
                .ok()?;
        visit(filter.parts())
    }

    /// A prefetch of a wrong address does no harm. So it takes the size from the struct, and need not wait for the header.
    #[inline(always)]
    fn prefetch(self, index: usize, hash: u64) {
        if let Some(handle) = self.get(index) {
            prefetch(handle.bf.wrapping_sub(header_len(Version::Two)));
            prefetch(handle.bf.wrapping_add(fastrange(hash, handle.bytes) as usize));
        }
    }

    fn check(self, index: usize, key: &[u8]) -> Result<bool, Error> {
        // SAFETY: C passes pointers that are NULL or valid.
        let filter = unsafe { to_read(self.get(index).ok_or(Error::Null)?) }?;
        Ok(kind::check(&filter.plan, &filter.memory, key) != 0)
    }
}
