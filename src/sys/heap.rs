//! C's allocator. Unlike Rust's, its failure is an error and never an abort.

use core::ops::{Deref, DerefMut};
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
    // SAFETY: the caller's promise.
    NonNull::new(unsafe { libc::realloc(block.as_ptr().cast(), size) }.cast()).ok_or(Error::NoMemory)
}

/// # Safety
/// `block` is from [`allocate`] or C's `malloc`, and is not used again.
#[inline]
pub unsafe fn free(block: NonNull<u8>) {
    // SAFETY: the caller's promise.
    unsafe { libc::free(block.as_ptr().cast()) }
}

/// Scratch space that is too large for a small thread's stack.
pub struct Buffer(NonNull<[u8]>);

impl Buffer {
    pub fn zeroed(len: usize) -> Result<Self, Error> {
        Ok(Self(NonNull::slice_from_raw_parts(allocate(len.max(1), true)?, len)))
    }
}

impl Deref for Buffer {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        // SAFETY: the block is initialised, and ours alone.
        unsafe { self.0.as_ref() }
    }
}

impl DerefMut for Buffer {
    fn deref_mut(&mut self) -> &mut [u8] {
        // SAFETY: as for `deref`.
        unsafe { self.0.as_mut() }
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        // SAFETY: the block is from `allocate`.
        unsafe { free(self.0.cast()) }
    }
}
