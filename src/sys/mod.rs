//! Every call to the system.

#![allow(unsafe_code)]

mod heap;
mod posix;
mod save;

use core::ffi::CStr;

pub use heap::{Buffer, allocate, free, reallocate};
pub use posix::*;
pub use save::{Contents, Sink, create_unless_there, save};

/// Whether the environment variable `name` has this value.
pub fn setting_is(name: &CStr, value: &str) -> bool {
    // SAFETY: getenv returns NULL or a C string.
    unsafe {
        libc::getenv(name.as_ptr()).as_ref().is_some_and(|set| CStr::from_ptr(set).to_bytes() == value.as_bytes())
    }
}

/// C's own logarithm, since libbloom's sizes depend on its last bit.
pub fn c_log(value: f64) -> f64 {
    // SAFETY: this is the signature in C's standard.
    #[link(name = "m")]
    unsafe extern "C" {
        safe fn log(value: f64) -> f64;
    }
    log(value)
}

#[cfg(feature = "std")]
pub fn c_path(path: &std::path::Path) -> Result<std::ffi::CString, crate::Error> {
    std::ffi::CString::new(path.as_os_str().as_encoded_bytes()).map_err(|_| crate::Error::System(libc::EINVAL))
}

#[cfg(all(feature = "capi", not(any(feature = "std", test))))]
pub fn abort() -> ! {
    // SAFETY: abort has no precondition.
    unsafe { libc::abort() }
}
