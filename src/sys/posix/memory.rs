//! Mappings.

use core::ptr::{self, NonNull};

use super::File;
use crate::Error;

impl File {
    /// Maps the first `len` bytes, read-only.
    pub fn map(&self, len: usize) -> Result<NonNull<u8>, Error> {
        // SAFETY: a new mapping at an address of the kernel's choice disturbs nothing.
        let start = unsafe { libc::mmap(ptr::null_mut(), len, libc::PROT_READ, libc::MAP_SHARED, self.descriptor, 0) };
        NonNull::new(start.cast()).filter(|_| start != libc::MAP_FAILED).ok_or(Error::System(errno::errno().0))
    }
}

/// # Safety
/// The range is a whole mapping, and is not used again.
pub unsafe fn unmap(start: NonNull<u8>, len: usize) {
    // SAFETY: the caller's promise.
    let result = unsafe { libc::munmap(start.as_ptr().cast(), len) };
    debug_assert_eq!(result, 0);
}
