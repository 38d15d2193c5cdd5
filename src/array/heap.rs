//! Arrays on the heap.

use core::mem::{ManuallyDrop, MaybeUninit};
use core::ptr::NonNull;
use core::slice;

use super::frame::{array_offset, footprint, put_frame};
use super::{Array, bulk};
use crate::error::impossible;
use crate::{Error, sys};

const HUGE_PAGE: usize = 2 << 20;

/// An array that is still being filled. Only its first `len` bytes are initialised.
pub struct Heap {
    base: NonNull<u8>,
    len: usize,
    capacity: usize,
    framed: bool,
    /// Whether the block is a mapping, and not from `malloc`.
    has_own_pages: bool,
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
        let has_own_pages = framed && size >= HUGE_PAGE;
        let base = if has_own_pages { sys::map_zeroed(size) } else { sys::allocate(size, zeroed) }?;
        Ok(Self { base, len: 0, capacity, framed, has_own_pages })
    }

    /// Only for an array that started under [`HUGE_PAGE`].
    pub fn grow(&mut self, capacity: usize) -> Result<(), Error> {
        if self.has_own_pages {
            return impossible(Err(Error::NoMemory));
        }
        let (capacity, old_offset) = (capacity.max(self.capacity), array_offset(self.base, self.framed));
        // SAFETY: `base` is ours, and stays valid if this fails.
        self.base = unsafe { sys::reallocate(self.base, block_size(capacity, self.framed)?) }?;
        self.capacity = capacity;
        if array_offset(self.base, self.framed) != old_offset {
            // SAFETY: the footprint holds `len` bytes at either offset.
            unsafe { self.base.add(old_offset).copy_to(self.start(), self.len) };
        }
        Ok(())
    }

    #[inline]
    pub(super) fn is_framed(&self) -> bool {
        self.framed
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

    /// Writes the frame and gives up the block. Returns the array and the length of its header.
    #[inline]
    pub(super) fn finish(self, header: &[u8]) -> (NonNull<u8>, usize) {
        let heap = ManuallyDrop::new(self);
        debug_assert!(heap.framed != header.is_empty() && heap.room() == 0);
        // SAFETY: the block is ours, and was allocated with the footprint of a framed array.
        (heap.start(), if heap.framed { unsafe { put_frame(heap.base, header, heap.has_own_pages) } } else { 0 })
    }

    #[inline]
    fn start(&self) -> NonNull<u8> {
        // SAFETY: the footprint leaves room for the offset.
        unsafe { self.base.add(array_offset(self.base, self.framed)) }
    }
}

impl Drop for Heap {
    fn drop(&mut self) {
        // SAFETY: the block is ours, and nothing uses it afterwards.
        unsafe { release(self.base, self.capacity, self.has_own_pages) }
    }
}

/// # Safety
/// `array` is from [`Heap::finish`], is framed and `len` bytes long, and is not used again.
pub(super) unsafe fn release_framed(array: NonNull<u8>, len: usize) {
    // SAFETY: `put_frame` wrote these two bytes, which lead back to the block.
    unsafe {
        let [has_own_pages, offset] = array.sub(2).cast::<[u8; 2]>().read();
        release(array.sub(offset.into()), len, has_own_pages == 1);
    }
}

/// # Safety
/// `base` is the block of a [`Heap`] with these fields, and is not used again.
#[inline]
unsafe fn release(base: NonNull<u8>, capacity: usize, has_own_pages: bool) {
    // SAFETY: the block goes back by the way that it came, at the size that it was given.
    unsafe { if has_own_pages { sys::unmap(base, footprint(capacity, true)) } else { sys::free(base) } }
}

#[inline]
fn block_size(len: usize, framed: bool) -> Result<usize, Error> {
    Some(footprint(len, framed).max(1)).filter(|&size| isize::try_from(size).is_ok()).ok_or(Error::NoMemory)
}
