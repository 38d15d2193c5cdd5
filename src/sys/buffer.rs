//! Scratch space that is too large for a small thread's stack.

use core::ops::{Deref, DerefMut};
use core::ptr::NonNull;

use super::{allocate, free};
use crate::Error;

pub struct Buffer(NonNull<[u8]>);

impl Buffer {
    #[inline(never)]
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
