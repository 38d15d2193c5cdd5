//! Arrays on the heap.

use core::mem::{ManuallyDrop, MaybeUninit};
use core::ptr::NonNull;
use core::slice;

use super::memory::{array_offset, put_frame};
use super::{Array, Memory, Owner, Sharing, Writable, bulk, own_arrays};
use crate::error::impossible;
use crate::{Error, sys};

const HUGE_PAGE: usize = 2 << 20;

/// An array that is still being filled. Only its first `len` bytes are initialised.
pub struct Heap {
    base: NonNull<u8>,
    len: usize,
    capacity: usize,
    owner: Owner,
}

impl Heap {
    /// Touches no page of a large array.
    #[inline]
    pub fn zeroed(len: usize, framed: bool) -> Result<Self, Error> {
        let mut heap = Self::allocate(len, framed, true)?;
        heap.len = len;
        Ok(heap)
    }

    pub fn with_capacity(capacity: usize, framed: bool) -> Result<Self, Error> {
        Self::allocate(capacity, framed, false)
    }

    /// A classic array is always from `malloc`, and has small pages as libbloom's has.
    #[inline]
    fn allocate(capacity: usize, framed: bool, zeroed: bool) -> Result<Self, Error> {
        let size = block_size(capacity, framed)?;
        let (base, owner) = match framed {
            true if size >= HUGE_PAGE => (sys::map_zeroed(size)?, Owner::FramedPages),
            true => (sys::allocate(size, zeroed)?, Owner::FramedHeap),
            false => (sys::allocate(size, zeroed)?, Owner::Heap),
        };
        Ok(Self { base, len: 0, capacity, owner })
    }

    /// Only for an array that started under [`HUGE_PAGE`].
    pub fn grow(&mut self, capacity: usize) -> Result<(), Error> {
        if self.owner == Owner::FramedPages {
            return impossible(Err(Error::NoMemory));
        }
        let (capacity, old_offset) = (capacity.max(self.capacity), array_offset(self.base, self.is_framed()));
        // SAFETY: `base` is ours, and stays valid if this fails.
        self.base = unsafe { sys::reallocate(self.base, block_size(capacity, self.is_framed())?) }?;
        self.capacity = capacity;
        if array_offset(self.base, self.is_framed()) != old_offset {
            // SAFETY: the footprint holds `len` bytes at either offset.
            unsafe { self.base.add(old_offset).copy_to(self.start(), self.len) };
        }
        Ok(())
    }

    #[inline]
    pub(super) fn is_framed(&self) -> bool {
        self.owner != Owner::Heap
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
    #[cfg(hosted)]
    pub fn append_from(&mut self, file: &mut sys::File, limit: usize) -> Result<usize, Error> {
        let count = file.read(self.unused(limit))?;
        self.len += count;
        Ok(count)
    }

    /// For an array that is full. `header` is for the frame, if there is one: see [`put_frame`].
    #[inline]
    pub fn into_memory(self, header: &[u8]) -> Memory<'static, Writable> {
        let heap = ManuallyDrop::new(self);
        debug_assert!(heap.is_framed() != header.is_empty() && heap.room() == 0);
        if !heap.is_framed() {
            own_arrays::remember(heap.base);
        }
        // SAFETY: the block has the footprint, and passes whole to the `Memory`.
        unsafe {
            let frame_len = if heap.is_framed() { put_frame(heap.base, header, heap.owner) } else { 0 };
            Memory::from_raw(heap.start(), heap.len, frame_len, heap.owner, Sharing::Threads)
        }
    }

    #[inline]
    fn start(&self) -> NonNull<u8> {
        // SAFETY: the footprint leaves room for the offset.
        unsafe { self.base.add(array_offset(self.base, self.is_framed())) }
    }
}

impl Drop for Heap {
    fn drop(&mut self) {
        // SAFETY: `base` is ours, and came from where `owner` says.
        unsafe { release(self.base, self.capacity, self.owner) }
    }
}

/// # Safety
/// `base` is the block of a [`Heap`] with this capacity and owner, and is not used again.
#[inline]
pub(super) unsafe fn release(base: NonNull<u8>, capacity: usize, owner: Owner) {
    // SAFETY: the caller's promise.
    unsafe {
        if owner == Owner::FramedPages { sys::unmap(base, Memory::footprint(capacity, true)) } else { sys::free(base) }
    }
}

#[inline]
fn block_size(len: usize, framed: bool) -> Result<usize, Error> {
    Some(Memory::footprint(len, framed).max(1)).filter(|&size| isize::try_from(size).is_ok()).ok_or(Error::NoMemory)
}
