//! Arrays from C's allocator, whose failure is an error and never an abort.

use std::mem::ManuallyDrop;
use std::os::fd::{AsRawFd, BorrowedFd};
use std::ptr::{self, NonNull};
use std::slice;

use super::memory::array_offset;
use super::{Cells, Memory, Owner, Sharing, Writable};
use crate::Error;

const HUGE_PAGE: usize = 2 << 20;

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
        // SAFETY: calloc takes any size.
        let base = allocate(len, framed, |size| unsafe { libc::calloc(size, 1) })?;
        Ok(Self { base, len, capacity: len, framed })
    }

    pub fn with_capacity(capacity: usize, framed: bool) -> Result<Self, Error> {
        // SAFETY: malloc takes any size.
        let base = allocate(capacity, framed, |size| unsafe { libc::malloc(size) })?;
        Ok(Self { base, len: 0, capacity, framed })
    }

    /// glibc moves a large block by remapping its pages, so no second copy arises.
    pub fn grow(&mut self, capacity: usize) -> Result<(), Error> {
        let capacity = capacity.max(self.capacity);
        let old_offset = array_offset(self.base, self.framed);
        // SAFETY: `base` is ours, and stays valid if realloc fails.
        self.base = allocate(capacity, self.framed, |size| unsafe { libc::realloc(self.base.as_ptr().cast(), size) })?;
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

    /// Appends as much of `cells` as there is room for, and returns how much that was.
    pub fn append(&mut self, cells: Cells<'_>) -> usize {
        let count = cells.len.min(self.room());
        // SAFETY: both ranges are in bounds, and no `Cells` can point into a `Heap`.
        unsafe { cells.start.copy_to_nonoverlapping(self.start().add(self.len), count) };
        self.len += count;
        count
    }

    /// Appends what one `read` of at most `limit` bytes gives, without zeroing the room first.
    pub fn append_from(&mut self, file: BorrowedFd<'_>, limit: usize) -> Result<usize, Error> {
        // SAFETY: the range is the unused room.
        let count =
            unsafe { libc::read(file.as_raw_fd(), self.start().add(self.len).as_ptr().cast(), limit.min(self.room())) };
        let count = usize::try_from(count).map_err(|_| super::last_error())?;
        self.len += count;
        Ok(count)
    }

    #[inline]
    pub fn into_memory(self) -> Memory<'static, Writable> {
        let heap = ManuallyDrop::new(self);
        let owner = if heap.framed { Owner::FramedHeap } else { Owner::Heap };
        // SAFETY: the frame's last byte is in the block, which passes whole to the `Memory`.
        unsafe {
            if heap.framed {
                heap.start().sub(1).write(array_offset(heap.base, true) as u8);
            }
            Memory::from_raw(heap.start(), heap.len, owner, Sharing::Threads)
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
        unsafe { libc::free(self.base.as_ptr().cast()) }
    }
}

#[inline]
fn allocate(
    len: usize,
    framed: bool,
    allocator: impl FnOnce(usize) -> *mut libc::c_void,
) -> Result<NonNull<u8>, Error> {
    let size = Memory::footprint(len, framed).max(1);
    if isize::try_from(size).is_err() {
        return Err(Error::NoMemory);
    }
    let base = NonNull::new(allocator(size).cast()).ok_or(Error::NoMemory)?;
    advise_huge_pages(base, size);
    Ok(base)
}

/// Random probes miss the TLB almost every time on small pages. A refusal only costs speed.
#[inline]
pub(super) fn advise_huge_pages(start: NonNull<u8>, len: usize) {
    if len < HUGE_PAGE {
        return;
    }
    // SAFETY: this advice changes no contents. The range is rounded outward, because advice on a
    // part would split the mapping, and realloc could then no longer remap it.
    unsafe {
        let into_page = start.addr().get() & (libc::sysconf(libc::_SC_PAGESIZE) as usize - 1);
        let page = ptr::without_provenance_mut(start.addr().get() - into_page);
        libc::madvise(page, into_page + len, libc::MADV_HUGEPAGE);
    }
}
