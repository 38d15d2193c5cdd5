//! The C interface: pointers and return codes in, safe calls out. cbindgen turns the doc comments of
//! `libbloom.rs` and `ext/` into the two headers.
//!
//! Every export has one safety contract: a pointer is NULL or valid for what the header says, and a
//! filter is not initialised, loaded or freed while another call uses it.
//!
//! An optimised build has no path that panics, which `tests/library.rs` checks.

#![allow(unsafe_code, non_camel_case_types)]

mod ext;
mod handle;
mod libbloom;
mod one_key;

use std::ffi::{CStr, c_char, c_int, c_void};

use self::handle::{Unusable, bloom};
use crate::Error;

/// `None` for NULL with a length, and for a length that no object can have.
///
/// # Safety
/// `data` is NULL or valid for `len` bytes.
#[inline(always)]
unsafe fn bytes<'a>(data: *const c_void, len: usize) -> Option<&'a [u8]> {
    if data.is_null() || len > isize::MAX as usize {
        return (len == 0).then_some(&[]);
    }
    // SAFETY: the caller's promise.
    Some(unsafe { std::slice::from_raw_parts(data.cast(), len) })
}

/// `None` for NULL and for the empty string.
///
/// # Safety
/// `name` is NULL or a C string.
unsafe fn file_name<'a>(name: *const c_char) -> Option<&'a CStr> {
    // SAFETY: the caller's promise.
    (!name.is_null()).then(|| unsafe { CStr::from_ptr(name) }).filter(|name| !name.is_empty())
}

/// Cleanup after a failed system call may have overwritten `errno`, so it is set last.
fn set_errno(error: Error) {
    let errno = match error {
        Error::System(errno) => errno,
        Error::NoMemory => libc::ENOMEM,
        _ => return,
    };
    // SAFETY: errno's location is valid in every thread.
    unsafe { *libc::__errno_location() = errno };
}

/// Prints libbloom's message through C's `stdout`, so that it keeps its place among the program's.
#[cold]
fn complain(handle: *const bloom, why: Unusable) -> c_int {
    if why == Unusable::NotReady {
        // SAFETY: the format fits its argument.
        unsafe { libc::printf(c"bloom at %p not initialized!\n".as_ptr(), handle) };
    }
    -1
}
