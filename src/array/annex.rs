//! Arrays that join a filter after it was made. They form a list, newest first, which only grows
//! and ends with the filter. So readers need no lock.

use core::marker::PhantomData;
use core::ptr::NonNull;
use core::sync::atomic::AtomicPtr;
use core::sync::atomic::Ordering::{Acquire, Relaxed, SeqCst};

use super::memory::{FRAME_BYTES, release_framed};
use super::{Array, Frame, Heap, Stores};

/// The first word of a frame on the heap: in a filter's own array the newest annex, and in an annex
/// the one before it.
///
/// # Safety
/// `array` is framed, on the heap, and outlives `'a`.
#[inline(always)]
unsafe fn link<'a>(array: NonNull<u8>) -> &'a AtomicPtr<u8> {
    // SAFETY: the caller's promise. The word is aligned, and `put_frame` has initialised it.
    unsafe { array.sub(FRAME_BYTES).cast().as_ref() }
}

/// # Safety
/// `annex` is in a list that outlives the result.
#[inline(always)]
unsafe fn array_at<'a, S>(annex: NonNull<u8>) -> Array<'a, S> {
    // SAFETY: `Chunks::push` gave it its length for a header, and made it writable.
    Array { start: annex, len: unsafe { annex.sub(16).cast().read() }, stores: PhantomData }
}

/// The arrays of a filter as they were at one moment: its annexes, and then its own.
#[derive(Clone, Copy)]
pub struct Chunks<'a, S> {
    newest: Option<NonNull<u8>>,
    own: Option<Array<'a, S>>,
    list: Option<&'a AtomicPtr<u8>>,
}

impl<'a, S: Copy> Chunks<'a, S> {
    #[inline(always)]
    pub fn new(own: Array<'a, S>, frame: Frame<'a>) -> Self {
        // SAFETY: that is what `heap_array` gives.
        Self { newest: None, own: Some(own), list: frame.heap_array().map(|array| unsafe { link(array) }) }.now()
    }

    /// With the annexes that have joined since.
    #[inline(always)]
    pub fn now(self) -> Self {
        Self { newest: self.list.and_then(|list| NonNull::new(list.load(SeqCst))), ..self }
    }

    pub fn bytes(self) -> usize {
        self.map(Array::len).sum()
    }
}

impl<'a, S: Copy> Iterator for Chunks<'a, S> {
    type Item = Array<'a, S>;

    #[inline(always)]
    fn next(&mut self) -> Option<Array<'a, S>> {
        let Some(annex) = self.newest else { return self.own.take() };
        // SAFETY: the annex is in the list, whose filter outlives `'a`.
        unsafe {
            self.newest = NonNull::new(link(annex).load(Relaxed));
            Some(array_at(annex))
        }
    }
}

impl<S: Stores> Chunks<'_, S> {
    /// Makes a full, framed `annex` the newest, unless another has joined since that moment.
    pub fn push(self, annex: Heap) {
        let (Some(list), true) = (self.list, annex.is_framed()) else { return };
        let len = annex.len();
        let annex = annex.into_memory(&len.to_ne_bytes());
        let previous = self.newest.map_or(core::ptr::null_mut(), NonNull::as_ptr);
        // SAFETY: it is framed, on the heap and still ours.
        let its_link = unsafe { link(annex.start()) };
        its_link.store(previous, Relaxed);
        if list.compare_exchange(previous, annex.start().as_ptr(), SeqCst, Relaxed).is_ok() {
            core::mem::forget(annex);
        } else {
            its_link.store(core::ptr::null_mut(), Relaxed);
        }
    }
}

/// # Safety
/// As for [`link`]; and the annexes are not used again.
pub(super) unsafe fn release_annexes(array: NonNull<u8>) {
    // SAFETY: the caller's promise. Each link is read before its annex goes.
    unsafe {
        let mut next = link(array).load(Acquire);
        while let Some(annex) = NonNull::new(next) {
            next = link(annex).load(Relaxed);
            release_framed(annex, array_at::<()>(annex).len);
        }
    }
}
