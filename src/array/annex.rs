//! Arrays that join a filter after it was made. They form a list, newest first, which only grows
//! and ends with the filter. So readers need no lock.

use core::hint::assert_unchecked;
use core::marker::PhantomData;
use core::ptr::{NonNull, null_mut, with_exposed_provenance_mut};

use zerocopy::{Immutable, IntoBytes};

use super::frame::{FRAME_BYTES, TAIL_BYTES};
use super::heap::release_framed;
use super::{Array, Frame, Heap, Stores};
use crate::simd::VECTOR_BYTES;
use crate::sys::atomic::AtomicPtr;
use crate::sys::atomic::Ordering::{Acquire, Relaxed, SeqCst};

/// The first word of a frame on the heap: the newest annex.
///
/// # Safety
/// `array` is framed, on the heap, and outlives `'a`.
#[inline(always)]
unsafe fn link<'a>(array: NonNull<u8>) -> &'a AtomicPtr<u8> {
    // SAFETY: the frame outlives `'a`. Its first word is aligned, and `put_frame` has initialised it.
    unsafe { array.sub(FRAME_BYTES).cast().as_ref() }
}

/// An annex's header, which never changes. A lookup reads one for each annex, so it is in one cache line.
#[derive(Clone, Copy, IntoBytes, Immutable)]
#[repr(C)]
struct Header {
    /// The exposed address of the annex before it, or 0.
    previous: usize,
    len: usize,
}

/// The annexes from one on, to the oldest.
#[derive(Clone, Copy)]
pub struct Annexes<'a, S>(Option<NonNull<u8>>, PhantomData<Array<'a, S>>);

impl<'a, S> Iterator for Annexes<'a, S> {
    type Item = Array<'a, S>;

    #[inline(always)]
    fn next(&mut self) -> Option<Array<'a, S>> {
        let start = self.0?;
        // SAFETY: `Chunks::push` gave this writable array its header and checked its length. Its filter outlives `'a`.
        unsafe {
            let Header { previous, len } = start.sub(TAIL_BYTES + size_of::<Header>()).cast().read();
            assert_unchecked(is_annex_len(len));
            self.0 = NonNull::new(with_exposed_provenance_mut(previous));
            Some(Array { start, len, stores: PhantomData })
        }
    }
}

/// An annex is whole vectors, and more than a cache line. Telling LLVM so saves a lookup six instructions an annex.
#[inline(always)]
fn is_annex_len(len: usize) -> bool {
    (len > 2 * VECTOR_BYTES) & len.is_multiple_of(VECTOR_BYTES)
}

/// The arrays of a filter as they were at one moment: its annexes, and then its own.
#[derive(Clone, Copy)]
pub struct Chunks<'a, S> {
    pub annexes: Annexes<'a, S>,
    pub own: Option<Array<'a, S>>,
    list: Option<&'a AtomicPtr<u8>>,
}

impl<'a, S: Copy> Chunks<'a, S> {
    #[inline(always)]
    pub fn new(own: Array<'a, S>, frame: Frame<'a>) -> Self {
        // SAFETY: `heap_array` gives only a framed array on the heap, which outlives `'a`.
        let list = frame.heap_array().map(|array| unsafe { link(array) });
        Self { annexes: Annexes(None, PhantomData), own: Some(own), list }.now()
    }

    /// Reads the list again, to include the annexes that have joined meanwhile.
    #[inline(always)]
    pub fn now(self) -> Self {
        Self { annexes: Annexes(self.list.and_then(|list| NonNull::new(list.load(SeqCst))), PhantomData), ..self }
    }

    pub fn can_grow(self) -> bool {
        self.list.is_some()
    }

    pub fn bytes(self) -> usize {
        self.map(Array::len).sum()
    }
}

impl<'a, S: Copy> Iterator for Chunks<'a, S> {
    type Item = Array<'a, S>;

    #[inline(always)]
    fn next(&mut self) -> Option<Array<'a, S>> {
        self.annexes.next().or_else(|| self.own.take())
    }
}

impl<S: Stores> Chunks<'_, S> {
    /// Makes a full, framed `annex` the newest. If another has joined since `self` was read, it drops this one.
    pub fn push(self, annex: Heap) {
        let (Some(list), true) = (self.list, annex.is_framed() && is_annex_len(annex.len())) else { return };
        let (previous, len) = (self.annexes.0.map_or(null_mut(), NonNull::as_ptr), annex.len());
        let (start, _) = annex.finish(Header { previous: previous.expose_provenance(), len }.as_bytes());
        if list.compare_exchange(previous, start.as_ptr(), SeqCst, Relaxed).is_err() {
            // SAFETY: the annex is framed, and no other thread has seen it.
            unsafe { release_framed(start, len) }
        }
    }
}

/// # Safety
/// As for [`link`]; and the annexes are not used again.
pub(super) unsafe fn release_annexes(array: NonNull<u8>) {
    // SAFETY: each annex is from `push`, nobody uses it any more, and its header is read before it goes.
    unsafe {
        Annexes::<()>(NonNull::new(link(array).load(Acquire)), PhantomData)
            .for_each(|annex| release_framed(annex.start, annex.len));
    }
}
