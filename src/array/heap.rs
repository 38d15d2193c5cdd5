//! Arrays on the heap.

use core::mem::{ManuallyDrop, MaybeUninit};
use core::ptr::NonNull;
use core::slice;

use super::memory::{array_offset, put_frame};
use super::{Array, Memory, Owner, Sharing, Writable, bulk};
use crate::{Error, sys};

/// An array that is still being filled. Only its first `len` bytes are initialised.
pub struct Heap {
    base: NonNull<u8>,
    len: usize,
    capacity: usize,
    framed: bool,
}

impl Heap {
    /// Touches no page of a large array.
    #[inline]
    pub fn zeroed(len: usize, framed: bool) -> Result<Self, Error> {
        let base = allocate(len, framed, |size| sys::allocate(size, true))?;
        Ok(Self { base, len, capacity: len, framed })
    }

    pub fn with_capacity(capacity: usize, framed: bool) -> Result<Self, Error> {
        let base = allocate(capacity, framed, |size| sys::allocate(size, false))?;
        Ok(Self { base, len: 0, capacity, framed })
    }

    pub fn grow(&mut self, capacity: usize) -> Result<(), Error> {
        let capacity = capacity.max(self.capacity);
        let old_offset = array_offset(self.base, self.framed);
        // SAFETY: `base` is ours, and stays valid if realloc fails.
        self.base = allocate(capacity, self.framed, |size| unsafe { sys::reallocate(self.base, size) })?;
        self.capacity = capacity;
        if array_offset(self.base, self.framed) != old_offset {
            // SAFETY: the footprint holds `len` bytes at either offset.
            unsafe { self.base.add(old_offset).copy_to(self.start(), self.len) };
        }
        Ok(())
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn room(&self) -> usize {
        self.capacity - self.len
    }

    pub fn bytes(&mut self) -> &mut [u8] {
        // SAFETY: the first `len` bytes are initialised, and ours alone.
        unsafe { slice::from_raw_parts_mut(self.start().as_ptr(), self.len) }
    }

    fn unused(&mut self, limit: usize) -> &mut [MaybeUninit<u8>] {
        // SAFETY: the range is in the block, and ours alone.
        unsafe { slice::from_raw_parts_mut(self.start().add(self.len).as_ptr().cast(), limit.min(self.room())) }
    }

    /// Appends as much of `array` as there is room for, and returns how much that was.
    pub fn append(&mut self, array: Array<'_>) -> usize {
        let count = array.len.min(self.room());
        bulk::copy(array.part(0, count), self.unused(count));
        self.len += count;
        count
    }

    /// Appends what one read of at most `limit` bytes gives, without zeroing the room first.
    pub fn append_from(&mut self, file: &mut sys::File, limit: usize) -> Result<usize, Error> {
        let count = file.read(self.unused(limit))?;
        self.len += count;
        Ok(count)
    }

    /// `header` is for the frame, if there is one: see [`put_frame`].
    #[inline]
    pub fn into_memory(self, header: &[u8]) -> Memory<'static, Writable> {
        let heap = ManuallyDrop::new(self);
        debug_assert_eq!(heap.framed, !header.is_empty());
        let header = if heap.framed { header } else { &[] };
        let owner = if header.is_empty() { Owner::Heap } else { Owner::FramedHeap };
        // SAFETY: the block has the footprint, and passes whole to the `Memory`.
        unsafe {
            let (start, frame_len) = put_frame(heap.base, header);
            Memory::from_raw(start, heap.len, frame_len, owner, Sharing::Threads)
        }
    }

    #[inline]
    fn start(&self) -> NonNull<u8> {
        // SAFETY: the footprint leaves room for the offset.
        unsafe { self.base.add(array_offset(self.base, self.framed)) }
    }
}

impl Drop for Heap {
    fn drop(&mut self) {
        // SAFETY: `base` came from malloc and is ours.
        unsafe { sys::free(self.base) }
    }
}

#[inline]
fn allocate(
    len: usize,
    framed: bool,
    allocator: impl FnOnce(usize) -> Result<NonNull<u8>, Error>,
) -> Result<NonNull<u8>, Error> {
    let size = Memory::footprint(len, framed).max(1);
    if isize::try_from(size).is_err() {
        return Err(Error::NoMemory);
    }
    let base = allocator(size)?;
    sys::advise_huge_pages(base, size);
    Ok(base)
}
