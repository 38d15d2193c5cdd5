//! Many keys in one call.

use core::ffi::c_void;
use core::slice;

use super::{bytes, status};
use crate::Error;
use crate::batch::{Inert, Keys, Packed};
use crate::ffi::handle::{bloom, to_read, to_write};

/// One key of a batch. `data` may be NULL if `len` is 0.
#[repr(C)]
pub struct bloomx_key {
    pub data: *const c_void,
    pub len: usize,
}

/// A key that `listed` has found valid.
#[repr(transparent)]
struct ValidKey(bloomx_key);

impl AsRef<[u8]> for ValidKey {
    #[inline(always)]
    fn as_ref(&self) -> &[u8] {
        if self.0.data.is_null() {
            return &[];
        }
        // SAFETY: `listed` checked the length.
        unsafe { slice::from_raw_parts(self.0.data.cast(), self.0.len) }
    }
}

/// Adds `count` keys of `key_len` bytes each that lie back to back. The bits and answers are exactly
/// those of a loop over `bloom_add`. Unless it is NULL, `answers` gets a 0 or 1 for each key.
///
/// Returns how many answers were 1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomx_add_many(
    bloom: *mut bloom,
    keys: *const c_void,
    key_len: usize,
    count: usize,
    answers: *mut u8,
) -> i64 {
    // SAFETY: the contract of every export.
    status(|| unsafe { add(bloom, packed(keys, key_len, count)?, answers) })
}

/// Like `bloomx_add_many`, for `bloom_check`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomx_check_many(
    bloom: *const bloom,
    keys: *const c_void,
    key_len: usize,
    count: usize,
    answers: *mut u8,
) -> i64 {
    // SAFETY: the contract of every export.
    status(|| unsafe { check(bloom, packed(keys, key_len, count)?, answers) })
}

/// Like `bloomx_add_many`, for keys of any lengths.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomx_add_keys(
    bloom: *mut bloom,
    keys: *const bloomx_key,
    count: usize,
    answers: *mut u8,
) -> i64 {
    // SAFETY: the contract of every export.
    status(|| unsafe { add(bloom, Inert(listed(keys, count)?), answers) })
}

/// Like `bloomx_check_many`, for keys of any lengths.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomx_check_keys(
    bloom: *const bloom,
    keys: *const bloomx_key,
    count: usize,
    answers: *mut u8,
) -> i64 {
    // SAFETY: the contract of every export.
    status(|| unsafe { check(bloom, Inert(listed(keys, count)?), answers) })
}

/// # Safety
/// See [`crate::ffi`]; this and the functions below pass its contract on.
#[inline(always)]
unsafe fn add(handle: *mut bloom, keys: impl Keys, answers: *mut u8) -> Result<i64, Error> {
    // SAFETY: the caller's promise.
    let (filter, report) = unsafe { (to_write(handle)?, report_to(answers)) };
    Ok(filter.add_batch(filter.memory.sharing(), keys, report) as i64)
}

#[inline(always)]
unsafe fn check(handle: *const bloom, keys: impl Keys, answers: *mut u8) -> Result<i64, Error> {
    // SAFETY: the caller's promise.
    Ok(unsafe { to_read(handle)?.check_batch(keys, report_to(answers)) } as i64)
}

#[inline(always)]
unsafe fn packed<'a>(keys: *const c_void, key_len: usize, count: usize) -> Result<Packed<'a>, Error> {
    let len = key_len.checked_mul(count).filter(|_| isize::try_from(count).is_ok()).ok_or(Error::BadLength)?;
    // SAFETY: the caller's promise.
    Packed::new(unsafe { bytes(keys, len) }?, key_len, count).ok_or(Error::BadLength)
}

/// Looks at every key first, so that a bad one stops the batch before it changes anything.
#[inline(always)]
unsafe fn listed<'a>(keys: *const bloomx_key, count: usize) -> Result<&'a [ValidKey], Error> {
    // SAFETY: the caller's promise; `bytes` checks the array and then each key.
    unsafe {
        if bytes(keys.cast(), count.saturating_mul(size_of::<bloomx_key>()))?.is_empty() {
            return Ok(&[]);
        }
        let list = slice::from_raw_parts(keys, count);
        // A NULL pointer or an impossible length sets the top bit. Few batches need a closer look.
        if list.iter().fold(0, |all, key| all | key.data.addr().wrapping_sub(1) | key.len).cast_signed() < 0 {
            list.iter().try_for_each(|key| bytes(key.data, key.len).map(drop))?;
        }
        Ok(slice::from_raw_parts(keys.cast(), count))
    }
}

#[inline(always)]
unsafe fn report_to(mut answers: *mut u8) -> impl FnMut(&[bool]) {
    move |reported| {
        if !answers.is_null() {
            // SAFETY: `answers` has a byte for each key, and each key is reported once.
            unsafe {
                answers.copy_from_nonoverlapping(reported.as_ptr().cast(), reported.len());
                answers = answers.add(reported.len());
            }
        }
    }
}
