//! The C interface: pointers and return codes in, safe calls out. cbindgen turns the doc comments of
//! `libbloom.rs` and `ext/` into the two headers.
//!
//! Every export has one safety contract: a pointer is NULL or valid for what the header says, and a
//! filter is not initialised, loaded or freed while another call uses it.

#![allow(unsafe_code, non_camel_case_types)]

mod ext;
mod handle;
mod libbloom;
mod one_key;
mod tag;

use core::ffi::{CStr, c_char, c_int, c_void};

use self::handle::bloom;
use crate::Error;
// Cleanup after a failed system call may have overwritten `errno`, so each export sets it last.
use crate::sys::set_errno;

/// # Safety
/// `data` is NULL or valid for `len` bytes.
#[inline(always)]
unsafe fn bytes<'a>(data: *const c_void, len: usize) -> Result<&'a [u8], Error> {
    match (data.is_null(), isize::try_from(len)) {
        // SAFETY: a pointer that is not NULL is valid for that many bytes, and the length fits an `isize`.
        (false, Ok(_)) => Ok(unsafe { core::slice::from_raw_parts(data.cast(), len) }),
        (false, Err(_)) => Err(Error::BadLength),
        (true, Ok(0)) => Ok(&[]),
        (true, _) => Err(Error::Null),
    }
}

/// A call that takes a file name acts on `pthread_cancel` here, as libbloom's does when it opens the file.
/// Later a cancellation has to wait, or it could leave a regular file torn.
///
/// # Safety
/// `name` is NULL or a C string, and the caller holds nothing yet.
unsafe fn file_name<'a>(name: *const c_char) -> Result<&'a CStr, Error> {
    // SAFETY: the caller holds nothing that a cancelled thread would have to drop.
    unsafe { crate::sys::cancellation_point() };
    // SAFETY: a name that is not NULL is a C string.
    (!name.is_null()).then(|| unsafe { CStr::from_ptr(name) }).filter(|name| !name.is_empty()).ok_or(Error::Null)
}

/// Prints libbloom's message through C's `stdout`, so that it keeps its place among the program's.
#[cold]
fn complain(handle: *const bloom, why: Error) -> c_int {
    if why == Error::NotReady {
        // SAFETY: the format fits its argument.
        unsafe { libc::printf(c"bloom at %p not initialized!\n".as_ptr(), handle) };
    }
    -1
}
