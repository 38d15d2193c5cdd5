//! What every system has in its C library. Unlike Rust's allocator, C's fails with an error and never aborts.

use core::ffi::CStr;
use core::ptr::NonNull;

use crate::Error;

/// If `zeroed`, a large block still has none of its pages touched.
#[inline]
pub fn allocate(size: usize, zeroed: bool) -> Result<NonNull<u8>, Error> {
    // SAFETY: both take any size.
    NonNull::new(unsafe { if zeroed { libc::calloc(size, 1) } else { libc::malloc(size) } }.cast())
        .ok_or(Error::NoMemory)
}

/// glibc moves a large block by remapping its pages, so no second copy arises.
///
/// # Safety
/// `block` is from [`allocate`]. It stays valid only if this fails.
pub unsafe fn reallocate(block: NonNull<u8>, size: usize) -> Result<NonNull<u8>, Error> {
    // SAFETY: the block is from C's allocator, and the caller gives it up.
    NonNull::new(unsafe { libc::realloc(block.as_ptr().cast(), size) }.cast()).ok_or(Error::NoMemory)
}

/// # Safety
/// `block` is from [`allocate`] or C's `malloc`, and is not used again.
#[inline]
pub unsafe fn free(block: NonNull<u8>) {
    // SAFETY: the block is from C's allocator, and the caller gives it up.
    unsafe { libc::free(block.as_ptr().cast()) }
}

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
    #[cfg_attr(unix, link(name = "m"))]
    unsafe extern "C" {
        safe fn log(value: f64) -> f64;
    }
    log(value)
}

#[cfg(feature = "std")]
pub fn c_path(path: &std::path::Path) -> Result<std::ffi::CString, Error> {
    std::ffi::CString::new(path.as_os_str().as_encoded_bytes()).map_err(|_| super::BAD_NAME)
}
