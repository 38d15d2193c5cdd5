//! What libbloom never had: `include/bloom_ext.h`. Its preamble states the conventions.

mod batch;
mod codes;
mod contents;
mod init;
mod storage;

use std::ffi::c_void;
use std::ptr::NonNull;

use self::codes::{BLOOMX_ELENGTH, BLOOMX_ENULL, Failure};
use super::handle::bloom;

/// Runs the body of an export, and gives its value or the code of its failure.
#[inline(always)]
fn status<T: From<i32>>(body: impl FnOnce() -> Result<T, Failure>) -> T {
    body().unwrap_or_else(|failure| failure.0.into())
}

/// Makes something, and only then overwrites the struct with it: on an error nothing has changed.
///
/// # Safety
/// `handle` is NULL or valid for writes.
unsafe fn fill<T>(
    handle: *mut bloom,
    make: impl FnOnce() -> Result<T, Failure>,
    hold: impl FnOnce(&mut bloom, T),
) -> i32 {
    status(|| {
        let handle = NonNull::new(handle).ok_or(Failure(BLOOMX_ENULL))?;
        let made = make()?;
        // SAFETY: the caller's promise.
        hold(unsafe { bloom::zero(handle) }, made);
        Ok(0)
    })
}

/// # Safety
/// `data` is NULL or valid for `len` bytes.
#[inline(always)]
unsafe fn bytes<'a>(data: *const c_void, len: usize) -> Result<&'a [u8], Failure> {
    // SAFETY: the caller's promise.
    unsafe { super::bytes(data, len) }.ok_or(Failure(if data.is_null() { BLOOMX_ENULL } else { BLOOMX_ELENGTH }))
}

/// The first `needed` bytes of a buffer, or all of it if it is shorter.
///
/// # Safety
/// `data` is NULL or valid for writes of `len` bytes.
unsafe fn bytes_mut<'a>(data: *mut c_void, len: usize, needed: usize) -> Result<&'a mut [u8], Failure> {
    if data.is_null() {
        return if len == 0 { Ok(&mut []) } else { Err(Failure(BLOOMX_ENULL)) };
    }
    // SAFETY: the caller's promise.
    Ok(unsafe { std::slice::from_raw_parts_mut(data.cast(), len.min(needed)) })
}
