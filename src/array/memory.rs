//! Who owns an array, and how it is released.

use core::marker::PhantomData;
use core::mem::ManuallyDrop;
use core::ptr::NonNull;

use super::annex::release_annexes;
use super::frame::TAIL_BYTES;
use super::heap::release;
use super::sole_writer::Writers;
use super::{Array, Frame, ReadOnly, Sharing, Writable, own_arrays};
use crate::{Error, sys};

/// A framed array starts on a cache line, and has this much room in front of it.
pub(super) const FRAME_BYTES: usize = 144;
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
    #[cfg(hosted)]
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

    /// For a caller who holds the only reference. Other processes may write to a live file all the same.
    #[inline(always)]
    pub fn sharing_if_exclusive(&self) -> Sharing {
        #[cfg(hosted)]
        if self.owner == Owner::Mapping {
            return Sharing::Processes;
        }
        Sharing::Nobody
    }

    #[inline(always)]
    fn is_framed_heap(&self) -> bool {
        matches!(self.owner, Owner::FramedHeap | Owner::FramedPages)
    }

    #[inline(always)]
    pub fn frame(&self) -> Frame<'_> {
        // SAFETY: `from_raw` was promised the frame.
        unsafe { Frame::new(self.start, self.frame_len, false, self.is_framed_heap()) }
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

    pub fn into_read_only(self) -> Memory<'a, ReadOnly> {
        let Self { start, len, frame_len, owner, sharing, .. } = *ManuallyDrop::new(self);
        Memory { start, len, frame_len, owner, sharing, access: PhantomData }
    }

    /// Only a framed array on the heap keeps track of them.
    #[inline(always)]
    pub(super) fn writers(&self) -> Option<Writers<'_>> {
        // SAFETY: that is the second word of such a frame, aligned and initialised.
        self.is_framed_heap().then(|| Writers(unsafe { self.start.sub(FRAME_BYTES - 8).cast().as_ref() }))
    }

    /// A [`Memory::frame`] whose epoch can be claimed.
    pub fn writable_frame(&self) -> Frame<'_> {
        // SAFETY: as there, and a writable array with a frame is on a cache line.
        unsafe { Frame::new(self.start, self.frame_len, true, self.is_framed_heap()) }
    }

    /// A zeroed, framed array in the caller's buffer, which other processes may share.
    pub fn within(buffer: &'a mut [u8], len: usize, header: &[u8]) -> Result<Self, Error> {
        let buffer = buffer.get_mut(..Self::footprint(len, true)).ok_or(Error::BufferTooSmall)?;
        buffer.fill(0);
        // SAFETY: the buffer has the footprint.
        let frame_len = unsafe { put_frame(NonNull::from(&mut *buffer).cast(), header, Owner::Caller) };
        Self::already_within(buffer, len, frame_len)
    }

    /// The array that [`Memory::within`] made.
    pub fn already_within(buffer: &'a mut [u8], len: usize, frame_len: usize) -> Result<Self, Error> {
        let base = NonNull::from(buffer.get_mut(..Self::footprint(len, true)).ok_or(Error::BufferTooSmall)?).cast();
        // SAFETY: the footprint leaves room for the frame and the offset, and the borrow keeps all others out.
        Ok(unsafe {
            Self::from_raw(
                base.add(array_offset(base, true)),
                len,
                frame_len.min(FRAME_BYTES),
                Owner::Caller,
                Sharing::Processes,
            )
        })
    }

    /// What would be the frame of such an array, without its tail.
    pub fn front_of(buffer: &[u8]) -> Option<&[u8]> {
        buffer.get(..array_offset(NonNull::from(buffer).cast(), true) - TAIL_BYTES)
    }

    /// Only for a mapped file.
    #[cfg(hosted)]
    pub fn sync(&self) -> Result<(), Error> {
        if self.owner != Owner::Mapping {
            return Err(Error::WrongKind);
        }
        // SAFETY: the mapping starts with the header.
        sys::sync_mapping(unsafe { self.start.sub(self.frame_len) }, self.frame_len + self.len)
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

#[cfg(hosted)]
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
                Owner::Heap => {
                    own_arrays::forget(start);
                    sys::free(start);
                }
                Owner::FramedHeap | Owner::FramedPages => {
                    release_annexes(start);
                    release_framed(start, self.len);
                }
                Owner::Caller => {}
                #[cfg(hosted)]
                Owner::Mapping => {
                    let offset = start.addr().get() % SMALLEST_PAGE;
                    sys::unmap_file(start.sub(offset), offset + self.len);
                }
            }
        }
    }
}

/// Where the array starts in a block at `base`: below 208.
pub(super) fn array_offset(base: NonNull<u8>, framed: bool) -> usize {
    if framed { FRAME_BYTES + base.addr().get().wrapping_add(FRAME_BYTES).wrapping_neg() % LINE_BYTES } else { 0 }
}

/// Writes the frame into a block, and returns its length. `header` is without its seal.
///
/// # Safety
/// The block at `base` is writable, and has the footprint of a framed array.
#[inline]
pub(super) unsafe fn put_frame(base: NonNull<u8>, header: &[u8], owner: Owner) -> usize {
    let (offset, len) = (array_offset(base, true), header.len().min(FRAME_BYTES - 3 * TAIL_BYTES));
    // SAFETY: the offset is at least `FRAME_BYTES`.
    unsafe {
        base.add(offset - FRAME_BYTES).cast().write([0_u64; 2]);
        let tail = base.add(offset - TAIL_BYTES);
        tail.sub(len).copy_from_nonoverlapping(NonNull::from(header).cast(), len);
        tail.cast().write([0, 0, 0, 0, 0, 0, u8::from(owner == Owner::FramedPages), offset as u8]);
    }
    len + TAIL_BYTES
}

/// The frame tells `FramedHeap` from `FramedPages`, since the tag in C's struct does not.
///
/// # Safety
/// `array` is framed, on the heap and `len` bytes long, and is not used again.
pub(super) unsafe fn release_framed(array: NonNull<u8>, len: usize) {
    // SAFETY: the caller's promise; `put_frame` wrote the two bytes.
    unsafe {
        let [has_own_pages, offset] = array.sub(2).cast::<[u8; 2]>().read();
        release(array.sub(offset.into()), len, if has_own_pages == 1 { Owner::FramedPages } else { Owner::FramedHeap });
    }
}
