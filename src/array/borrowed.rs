//! The caller's memory, in which a filter is to lie.

use core::marker::PhantomData;
use core::ptr::NonNull;

use super::frame::{TAIL_BYTES, array_offset, footprint, put_frame};
use super::{Array, Atomic, Memory, Owner, Sharing, Writable};
use crate::Error;

/// Writable memory that other processes may be writing too, so it never becomes a Rust slice.
pub struct Borrowed<'a>(Array<'a, Atomic>);

impl<'a> From<&'a mut [u8]> for Borrowed<'a> {
    fn from(buffer: &'a mut [u8]) -> Self {
        Self(Array { len: buffer.len(), start: NonNull::from(buffer).cast(), stores: PhantomData })
    }
}

impl<'a> Borrowed<'a> {
    /// # Safety
    /// `len` bytes at `start` stay valid for reads and writes for `'a`.
    #[cfg(feature = "capi")]
    pub unsafe fn from_raw(start: NonNull<u8>, len: usize) -> Self {
        Self(Array { start, len, stores: PhantomData })
    }

    /// Makes a zeroed array of `len` bytes, with `header` in its frame.
    pub fn create(self, len: usize, header: &[u8]) -> Result<Memory<'a, Writable>, Error> {
        let block = self.block_for(len)?;
        block.clear();
        // SAFETY: the block is writable and has the footprint of a framed array.
        let frame_len = unsafe { put_frame(block.start, header, false) };
        self.join(len, frame_len)
    }

    /// The bytes in which [`Borrowed::create`] leaves the header. The header is at their end.
    pub fn front(&self) -> Result<Array<'_>, Error> {
        self.block_for(0).map(|block| block.part(0, array_offset(block.start, true) - TAIL_BYTES).retyped())
    }

    /// The array that [`Borrowed::create`] made, perhaps in another process.
    pub fn join(self, len: usize, frame_len: usize) -> Result<Memory<'a, Writable>, Error> {
        let block = self.block_for(len)?;
        let offset = array_offset(block.start, true);
        let start = block.part(offset, len).start;
        // SAFETY: the footprint has room for the frame and the array, and the memory lasts for `'a`.
        Ok(unsafe { Memory::from_raw(start, len, frame_len.min(offset), Owner::Caller, Sharing::Processes) })
    }

    fn block_for(&self, len: usize) -> Result<Array<'a, Atomic>, Error> {
        let size = footprint(len, true);
        if size <= self.0.len { Ok(self.0.part(0, size)) } else { Err(Error::BufferTooSmall) }
    }
}
