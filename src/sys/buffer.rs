//! Scratch space. It never comes from `malloc`, so that a signal handler can save a filter.

use core::ops::{Deref, DerefMut};
use core::ptr::NonNull;

use super::{map_zeroed, unmap};
use crate::Error;

/// Most paths fit, and a small thread's stack has room for a few of these.
const INLINE_BYTES: usize = 160;

/// Its bytes are aligned for the wide characters and the security descriptors of Windows.
#[repr(C)]
pub struct Buffer {
    len: usize,
    pages: Option<NonNull<u8>>,
    inline: [u8; INLINE_BYTES],
}

impl Buffer {
    #[inline(never)]
    pub fn zeroed(len: usize) -> Result<Self, Error> {
        Ok(Self { len, pages: (len > INLINE_BYTES).then(|| map_zeroed(len)).transpose()?, inline: [0; _] })
    }
}

impl Deref for Buffer {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self.pages {
            // SAFETY: the pages have that many initialised bytes, and are ours alone.
            Some(pages) => unsafe { NonNull::slice_from_raw_parts(pages, self.len).as_ref() },
            None => &self.inline[..self.len.min(INLINE_BYTES)],
        }
    }
}

impl DerefMut for Buffer {
    fn deref_mut(&mut self) -> &mut [u8] {
        match self.pages {
            // SAFETY: as for `deref`.
            Some(pages) => unsafe { NonNull::slice_from_raw_parts(pages, self.len).as_mut() },
            None => &mut self.inline[..self.len.min(INLINE_BYTES)],
        }
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        // SAFETY: the pages are from `map_zeroed`, at this length.
        self.pages.inspect(|&pages| unsafe { unmap(pages, self.len) });
    }
}
