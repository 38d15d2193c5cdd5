//! Who owns an array, and how it is released.

use core::marker::PhantomData;
use core::ptr::NonNull;

use super::frame::TAIL_BYTES;
use super::heap::release;
use super::{Array, Frame, ReadOnly, Sharing, Writable};
use crate::{Error, sys};

/// A framed array starts on a cache line, and has this much room in front of it.
const FRAME_BYTES: usize = 128;
const LINE_BYTES: usize = 64;
/// Every page size is a multiple of this, and every header is shorter.
const SMALLEST_PAGE: usize = 4096;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Owner {
    /// The array is a whole `malloc` block, as libbloom's users expect.
    Heap,
    /// The array is framed inside a `malloc` block. The byte before it holds its offset.
    FramedHeap,
    /// The same in pages of its own.
    FramedPages,
    /// Somebody else releases it.
    Caller,
    /// The array follows a header in a file mapping that ends with it.
    Mapping,
}

/// An array and its ownership. `A` is [`Writable`] or [`ReadOnly`].
pub struct Memory<'a, A> {
    start: NonNull<u8>,
    len: usize,
    /// How many bytes before `start` hold a header.
    frame_len: usize,
    owner: Owner,
    sharing: Sharing,
    access: PhantomData<(&'a u8, A)>,
}

// SAFETY: the array is tied to no thread.
unsafe impl<A> Send for Memory<'_, A> {}
// SAFETY: shared access gives only an `Array`, all of whose loads and stores may race: see `super`.
unsafe impl<A> Sync for Memory<'_, A> {}

impl<A> Memory<'_, A> {
    /// # Safety
    /// `len` bytes at `start` stay valid for the lifetime, for writes too if `A` is [`Writable`],
    /// and no Rust reference relies on them not changing. The other arguments are true.
    #[inline(always)]
    pub unsafe fn from_raw(start: NonNull<u8>, len: usize, frame_len: usize, owner: Owner, sharing: Sharing) -> Self {
        Self { start, len, frame_len, owner, sharing, access: PhantomData }
    }

    #[inline(always)]
    pub fn start(&self) -> NonNull<u8> {
        self.start
    }

    #[cfg(feature = "capi")]
    pub fn owner(&self) -> Owner {
        self.owner
    }

    #[inline(always)]
    pub fn sharing(&self) -> Sharing {
        self.sharing
    }

    #[inline(always)]
    pub fn frame(&self) -> Frame<'_> {
        // SAFETY: `from_raw` was promised the frame.
        unsafe { Frame::new(self.start, self.frame_len, false) }
    }

    #[inline(always)]
    pub fn array(&self) -> Array<'_> {
        Array { start: self.start, len: self.len, stores: PhantomData }
    }
}

impl<'a> Memory<'a, Writable> {
    /// How much a buffer needs, at any address, to hold an array of `len` bytes.
    pub fn footprint(len: usize, framed: bool) -> usize {
        len.saturating_add(if framed { FRAME_BYTES + LINE_BYTES } else { 0 })
    }

    /// A [`Memory::frame`] whose epoch can be claimed.
    pub fn writable_frame(&self) -> Frame<'_> {
        // SAFETY: as there, and a writable array with a frame is on a cache line.
        unsafe { Frame::new(self.start, self.frame_len, true) }
    }

    /// A zeroed array in the caller's buffer, which other processes may share. `header` is for the
    /// frame, and is empty if there is to be none.
    pub fn within(buffer: &'a mut [u8], len: usize, header: &[u8]) -> Result<Self, Error> {
        let framed = !header.is_empty();
        let buffer = buffer.get_mut(..Self::footprint(len, framed)).ok_or(Error::BufferTooSmall)?;
        buffer.fill(0);
        let base = NonNull::from(buffer).cast();
        // SAFETY: the footprint leaves room for the offset, and the borrow keeps all others out.
        unsafe {
            let frame_len = if framed { put_frame(base, header, Owner::Caller) } else { 0 };
            Ok(Self::from_raw(base.add(array_offset(base, framed)), len, frame_len, Owner::Caller, Sharing::Processes))
        }
    }
}

impl<'a> Memory<'a, ReadOnly> {
    /// A header of `header_len` bytes, and then the array.
    pub fn borrow(bytes: &'a [u8], header_len: usize) -> Self {
        let header_len = header_len.min(bytes.len());
        // SAFETY: the borrow keeps the bytes valid, and nothing writes to a read-only array.
        unsafe {
            Self::from_raw(
                NonNull::from(bytes).cast().add(header_len),
                bytes.len() - header_len,
                header_len,
                Owner::Caller,
                Sharing::Processes,
            )
        }
    }
}

impl<A> Memory<'static, A> {
    /// The `len` bytes that follow a header of `header_len` bytes in a mapped file.
    ///
    /// # Safety
    /// `mapping` is from [`sys::File::map`] for just those, and is writable if `A` is.
    pub unsafe fn of_mapping(mapping: NonNull<u8>, header_len: usize, len: usize) -> Self {
        // SAFETY: the mapping covers the array and lasts until `drop`.
        unsafe { Self::from_raw(mapping.add(header_len), len, header_len, Owner::Mapping, Sharing::Processes) }
    }
}

impl<A> Drop for Memory<'_, A> {
    #[inline]
    fn drop(&mut self) {
        let start = self.start;
        // SAFETY: each arm undoes what its `Owner` describes.
        unsafe {
            match self.owner {
                Owner::Heap => sys::free(start),
                // The frame tells the two apart, since the tag in C's struct does not.
                Owner::FramedHeap | Owner::FramedPages => {
                    let [has_own_pages, offset] = start.sub(2).cast::<[u8; 2]>().read();
                    release(
                        start.sub(offset.into()),
                        self.len,
                        if has_own_pages == 1 { Owner::FramedPages } else { Owner::FramedHeap },
                    );
                }
                Owner::Caller => {}
                Owner::Mapping => {
                    let offset = start.addr().get() % SMALLEST_PAGE;
                    sys::unmap_file(start.sub(offset), offset + self.len);
                }
            }
        }
    }
}

/// Where the array starts in a block at `base`: below 192.
pub(super) fn array_offset(base: NonNull<u8>, framed: bool) -> usize {
    if framed { FRAME_BYTES + base.addr().get().wrapping_neg() % LINE_BYTES } else { 0 }
}

/// Writes the frame into a block, and returns its length. `header` is without its seal.
///
/// # Safety
/// The block at `base` is writable, and has the footprint of a framed array.
#[inline]
pub(super) unsafe fn put_frame(base: NonNull<u8>, header: &[u8], owner: Owner) -> usize {
    let (offset, len) = (array_offset(base, true), header.len().min(FRAME_BYTES - TAIL_BYTES));
    // SAFETY: the offset is at least `FRAME_BYTES`.
    unsafe {
        let tail = base.add(offset - TAIL_BYTES);
        tail.sub(len).copy_from_nonoverlapping(NonNull::from(header).cast(), len);
        tail.cast().write([0, 0, 0, 0, 0, 0, u8::from(owner == Owner::FramedPages), offset as u8]);
    }
    len + TAIL_BYTES
}
