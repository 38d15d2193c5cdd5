//! The frame: what lies in front of an array in memory. It is the header of the filter's file, without
//! the checksums, between a few words that only memory needs.
//!
//! ```text
//! link to annexes | ... | header | epoch: 4 bytes | 2 unused | how to free the block: 2 | array
//! ```

use core::marker::PhantomData;
use core::ptr::NonNull;

use zerocopy::{FromBytes, Immutable, Unaligned};

use crate::sys::atomic::Ordering::{Acquire, Relaxed, SeqCst};
use crate::sys::atomic::{AtomicU32, fence};

/// A framed array starts on a cache line, and has this much room in front of it.
pub(super) const FRAME_BYTES: usize = 144;
/// Where a file has its seal, a filter in memory has the last three fields above.
pub(super) const TAIL_BYTES: usize = 8;
const LINE_BYTES: usize = 64;

/// How much a block needs, at any address, to hold an array of `len` bytes.
pub fn footprint(len: usize, framed: bool) -> usize {
    len.saturating_add(if framed { FRAME_BYTES + LINE_BYTES } else { 0 })
}

/// Where the array starts in a block at `base`. That is below 208, and so fits a byte.
pub(super) fn array_offset(base: NonNull<u8>, framed: bool) -> usize {
    if framed { FRAME_BYTES + base.addr().get().wrapping_add(FRAME_BYTES).wrapping_neg() % LINE_BYTES } else { 0 }
}

/// Writes the frame into a block, and returns the length of the header with its tail. `header` has no seal.
///
/// # Safety
/// The block at `base` is writable, and has the footprint of a framed array.
#[inline]
pub(super) unsafe fn put_frame(base: NonNull<u8>, header: &[u8], has_own_pages: bool) -> usize {
    let (offset, len) = (array_offset(base, true), header.len().min(FRAME_BYTES - 2 * TAIL_BYTES));
    // SAFETY: the offset is at least `FRAME_BYTES`, so all three writes lie in the block.
    unsafe {
        base.add(offset - FRAME_BYTES).cast().write(0_u64);
        let tail = base.add(offset - TAIL_BYTES);
        tail.sub(len).copy_from_nonoverlapping(NonNull::from(header).cast(), len);
        tail.cast().write([0, 0, 0, 0, 0, 0, has_own_pages.into(), offset as u8]);
    }
    len + TAIL_BYTES
}

#[derive(Clone, Copy)]
pub struct Frame<'a> {
    array: NonNull<u8>,
    len: usize,
    writable: bool,
    on_heap: bool,
    memory: PhantomData<&'a u8>,
}

impl<'a> Frame<'a> {
    /// # Safety
    /// `len` bytes before `array` are valid, and only the tail of them changes. If `writable`,
    /// they are so, and `array` is on a cache line. If `on_heap`, the frame is that of a [`Heap`](super::Heap).
    #[inline(always)]
    pub(super) unsafe fn new(array: NonNull<u8>, len: usize, writable: bool, on_heap: bool) -> Self {
        Self { array, len, writable, on_heap, memory: PhantomData }
    }

    /// What lies just before the tail.
    #[inline(always)]
    pub fn last<T: FromBytes + Immutable + Unaligned>(self) -> Option<&'a T> {
        let size = size_of::<T>() + TAIL_BYTES;
        // SAFETY: that is in the frame and does not change. `T` takes any bytes, at any address.
        (size <= self.len).then(|| unsafe { self.array.sub(size).cast().as_ref() })
    }

    #[inline(always)]
    pub(super) fn array(self) -> NonNull<u8> {
        self.array
    }

    /// The array, if it is framed and on the heap.
    #[inline(always)]
    pub(super) fn heap_array(self) -> Option<NonNull<u8>> {
        self.on_heap.then_some(self.array)
    }

    fn word(self) -> Option<&'a AtomicU32> {
        // SAFETY: the word is in the frame, and aligned. Only loads are made unless it is writable.
        (self.len >= TAIL_BYTES && self.array.cast::<u32>().is_aligned())
            .then(|| unsafe { self.array.sub(TAIL_BYTES).cast().as_ref() })
    }

    /// Advances when counts move toward the start of the array. A pass over the array may have
    /// missed some unless this is the same before and after it.
    pub fn epoch(self) -> u32 {
        fence(Acquire);
        let word = self.word().map_or(0, |word| word.load(Relaxed));
        fence(Acquire);
        word
    }

    /// Returns the epoch as it was. Only for a writable frame.
    pub fn advance_epoch(self) -> u32 {
        self.word().filter(|_| self.writable).map_or(0, |word| word.fetch_add(1, SeqCst))
    }
}
