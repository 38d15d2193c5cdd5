//! What libbloom never had: `include/bloom_ext.h`. Its preamble states the conventions.

mod batch;
mod contents;
mod each;
mod init;
mod storage;

use core::ffi::{c_char, c_int, c_void};
use core::ptr::NonNull;

use super::handle::bloom;
use super::{bytes, set_errno};
use crate::Error;

/// Returns a static text for any value that a `bloomx_` call returned.
#[unsafe(no_mangle)]
pub extern "C" fn bloomx_strerror(code: c_int) -> *const c_char {
    Error::text_of(code).as_ptr().cast()
}

/// Returns the version of libbloom-rs, such as "0.3.0".
#[unsafe(no_mangle)]
pub extern "C" fn bloomx_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// Runs the body of an export, and gives its value or the code of its failure.
#[inline(always)]
fn status<T: From<i32>>(body: impl FnOnce() -> Result<T, Error>) -> T {
    body().unwrap_or_else(|error| {
        set_errno(error);
        error.code().into()
    })
}

/// Makes something, and only then overwrites the struct with it: on an error nothing has changed.
///
/// # Safety
/// `handle` is NULL or valid for writes.
unsafe fn fill<T>(
    handle: *mut bloom,
    make: impl FnOnce() -> Result<T, Error>,
    hold: impl FnOnce(&mut bloom, T),
) -> i32 {
    status(|| {
        let handle = NonNull::new(handle).ok_or(Error::Null)?;
        let made = make()?;
        // SAFETY: a handle that is not NULL is writable.
        hold(unsafe { bloom::zero(handle) }, made);
        Ok(0)
    })
}

/// The start of a writable buffer, which may be NULL if it is empty.
fn start_of(data: *mut c_void, len: usize) -> Result<NonNull<u8>, Error> {
    NonNull::new(data.cast()).or((len == 0).then(NonNull::dangling)).ok_or(Error::Null)
}
