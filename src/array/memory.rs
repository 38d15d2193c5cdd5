//! Who owns an array, and how it is released.

use core::marker::PhantomData;
use core::mem::ManuallyDrop;
use core::ops::Deref;
use core::ptr::NonNull;

use super::annex::release_annexes;
use super::heap::release_framed;
use super::{Array, Atomic, Frame, Heap, ReadOnly, Sharing, Writable};
use crate::{Error, sys};

/// Every page size is a multiple of this, and every header is shorter.
const SMALLEST_PAGE: usize = 4096;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Owner {
    /// The array is a whole `malloc` block, as libbloom's users expect.
    Heap,
    /// The array has a [`Frame`], inside a block that we allocated.
    FramedHeap,
    /// Somebody else releases it.
    Caller,
    /// The array follows a header in a file mapping that ends with it.
    #[cfg(hosted)]
    Mapping,
}

/// An array and its ownership. `A` is [`Writable`] or [`ReadOnly`].
#[repr(C)]
pub struct Memory<'a, A = ReadOnly> {
    start: NonNull<u8>,
    len: usize,
    /// How many bytes before `start` hold a header.
    frame_len: usize,
    owner: Owner,
    sharing: Sharing,
    /// False if the contents were read from bytes that no checksum vouched for.
    verified: bool,
    access: PhantomData<(&'a u8, A)>,
}

// SAFETY: the array is tied to no thread.
unsafe impl<A> Send for Memory<'_, A> {}
// SAFETY: shared access gives only an `Array`, all of whose loads and stores may race: see `super`.
unsafe impl<A> Sync for Memory<'_, A> {}

impl<'a, A> Memory<'a, A> {
    /// # Safety
    /// `len` bytes at `start` and `frame_len` before it stay valid for `'a`, and writable if `A` is
    /// [`Writable`]. No Rust reference relies on the array not changing. `owner` tells where it came from.
    #[inline(always)]
    pub unsafe fn from_raw(start: NonNull<u8>, len: usize, frame_len: usize, owner: Owner, sharing: Sharing) -> Self {
        Self { start, len, frame_len, owner, sharing, verified: true, access: PhantomData }
    }

    #[inline(always)]
    pub fn start(&self) -> NonNull<u8> {
        self.start
    }

    pub fn is_verified(&self) -> bool {
        self.verified
    }

    pub fn with_verified(mut self, verified: bool) -> Self {
        self.verified = verified;
        self
    }

    #[cfg(feature = "capi")]
    pub fn owner(&self) -> Owner {
        self.owner
    }

    /// The same memory, which this value does not release.
    #[inline(always)]
    pub fn alias(&self) -> impl Deref<Target = Memory<'_, A>> {
        ManuallyDrop::new(Memory { access: PhantomData, ..*self })
    }

    /// Lets one copy of a function serve filters and views.
    #[inline(always)]
    pub fn read_only(&self) -> &Memory<'a> {
        // SAFETY: the layout is fixed and does not depend on `A`, and reading is always allowed.
        unsafe { NonNull::from(self).cast().as_ref() }
    }

    #[inline(always)]
    pub fn frame(&self) -> Frame<'_> {
        // SAFETY: whoever called `from_raw` has vouched for the frame and the owner.
        unsafe { Frame::new(self.start, self.frame_len, false, self.owner == Owner::FramedHeap) }
    }

    #[cfg(hosted)]
    pub fn header(&self) -> Array<'_> {
        // SAFETY: whoever called `from_raw` has vouched for that many bytes before the array.
        Array { start: unsafe { self.start.sub(self.frame_len) }, len: self.frame_len, stores: PhantomData }
    }

    #[inline(always)]
    pub fn array(&self) -> Array<'_> {
        Array { start: self.start, len: self.len, stores: PhantomData }
    }
}

impl<'a> Memory<'a, Writable> {
    /// Takes over an array that is full. `header` goes into the frame, and is empty if there is none.
    #[inline]
    pub fn of_heap(array: Heap, header: &[u8]) -> Self {
        let (len, owner) = (array.len(), if array.is_framed() { Owner::FramedHeap } else { Owner::Heap });
        let (start, frame_len) = array.finish(header);
        Self { start, len, frame_len, owner, sharing: Sharing::Threads, verified: true, access: PhantomData }
    }

    pub fn into_read_only(self) -> Memory<'a> {
        let Self { start, len, frame_len, owner, sharing, verified, .. } = *ManuallyDrop::new(self);
        Memory { start, len, frame_len, owner, sharing, verified, access: PhantomData }
    }

    #[inline(always)]
    pub fn atomic_array(&self) -> Array<'_, Atomic> {
        self.array().retyped()
    }

    /// A [`Memory::frame`] whose epoch can advance.
    pub fn writable_frame(&self) -> Frame<'_> {
        // SAFETY: as in `frame`; and a writable array with a frame starts on a cache line.
        unsafe { Frame::new(self.start, self.frame_len, true, self.owner == Owner::FramedHeap) }
    }

    #[inline(always)]
    pub fn sharing(&self) -> Sharing {
        self.sharing
    }

    /// The sharing for a caller who holds `&mut`. Other processes may write to a live file all the same.
    #[inline(always)]
    pub fn sharing_if_exclusive(&self) -> Sharing {
        if self.is_mapping() { Sharing::Processes } else { Sharing::Nobody }
    }

    /// Gives or takes back the caller's promise that no two writes overlap.
    pub fn set_single_writer(&mut self, promised: bool) -> Result<(), Error> {
        self.sharing = match (promised, self.owner) {
            _ if self.is_mapping() => return Err(Error::WrongKind),
            (true, _) => Sharing::Nobody,
            (false, Owner::Caller) => Sharing::Processes,
            (false, _) => Sharing::Threads,
        };
        Ok(())
    }

    #[inline(always)]
    fn is_mapping(&self) -> bool {
        !matches!(self.owner, Owner::Heap | Owner::FramedHeap | Owner::Caller)
    }

    /// Writes a mapped file to the disk.
    #[cfg(hosted)]
    pub fn sync(&self) -> Result<(), Error> {
        if !self.is_mapping() {
            return Err(Error::WrongKind);
        }
        // SAFETY: the mapping starts with the header, and lasts as long as `self`.
        unsafe { sys::sync_mapping(self.start.sub(self.frame_len), self.frame_len + self.len) }
    }
}

impl<'a> Memory<'a> {
    /// A header of `header_len` bytes, and then the array.
    pub fn borrow(bytes: &'a [u8], header_len: usize) -> Self {
        let Array { start, len, .. } = Array::from(bytes).part(header_len, usize::MAX);
        let (frame_len, owner) = (bytes.len() - len, Owner::Caller);
        Self { start, len, frame_len, owner, sharing: Sharing::Processes, verified: true, access: PhantomData }
    }
}

#[cfg(hosted)]
impl<A> Memory<'static, A> {
    /// The `len` bytes that follow a header of `header_len` bytes in a mapped file.
    ///
    /// # Safety
    /// `mapping` is from [`sys::File::map`] for just those, and is writable if `A` is.
    pub unsafe fn of_mapping(mapping: NonNull<u8>, header_len: usize, len: usize) -> Self {
        // SAFETY: the mapping covers the header and the array, and lasts until `drop`.
        unsafe { Self::from_raw(mapping.add(header_len), len, header_len, Owner::Mapping, Sharing::Processes) }
    }
}

impl<A> Drop for Memory<'_, A> {
    #[inline]
    fn drop(&mut self) {
        let start = self.start;
        // SAFETY: each arm undoes what its `Owner` describes, and nothing uses the array afterwards.
        unsafe {
            match self.owner {
                Owner::Heap => sys::free(start),
                Owner::FramedHeap => {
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
