//! Passes over a whole array. All of them go from its start to its end.

use core::mem::MaybeUninit;

use super::{Array, Stores, Vector};
use crate::simd::{Lanes, VECTOR_BYTES, dispatch, prefetch, shared};
use crate::sys::atomic::AtomicU8;
use crate::sys::atomic::Ordering::{AcqRel, Relaxed};

impl<'a, S: Copy> Array<'a, S> {
    /// The whole groups of `N` vectors.
    #[inline(always)]
    pub fn vectors<const N: usize>(self) -> impl Iterator<Item = [Vector<'a, S>; N]> {
        (0..self.len / (N * VECTOR_BYTES)).map(move |group| {
            // The CPU's own prefetcher stops at the end of each page.
            prefetch(self.start.as_ptr().wrapping_add(group * N * VECTOR_BYTES + 4096));
            // SAFETY: the group lies in the array.
            core::array::from_fn(|index| unsafe { Vector::at(self.start.add((group * N + index) * VECTOR_BYTES)) })
        })
    }

    /// What is left after the whole vectors.
    #[inline(always)]
    pub fn tail(self) -> Self {
        self.part(self.len - self.len % VECTOR_BYTES, VECTOR_BYTES)
    }

    #[inline(always)]
    fn cells(self) -> &'a [AtomicU8] {
        // SAFETY: the range is the array. Only relaxed loads are made, unless it is writable.
        unsafe { core::slice::from_raw_parts(self.start.as_ptr().cast(), self.len) }
    }

    #[inline(always)]
    pub fn bytes(self) -> impl Iterator<Item = u8> {
        self.cells().iter().map(|byte| byte.load(Relaxed))
    }
}

impl Array<'_> {
    /// Copies as much as fits to `to`, where it holds still, and returns the copy.
    pub fn copy_to(self, to: &mut [u8]) -> &[u8] {
        let len = self.len.min(to.len());
        // SAFETY: the types have one layout, and only initialised bytes are written.
        copy(self.part(0, len), unsafe { &mut *(&raw mut *to as *mut [MaybeUninit<u8>]) });
        &to[..len]
    }
}

dispatch! {
    /// Fills the front of `to`, which is at least as long as `from`.
    pub(super) fn copy(isa <= VECTOR, from: Array<'_>, to: &mut [MaybeUninit<u8>]) {
        let (vectors, _) = to.as_chunks_mut::<VECTOR_BYTES>();
        for ([from], to) in from.vectors().zip(vectors) {
            let bytes: [u8; VECTOR_BYTES] = zerocopy::transmute!(from.load_in_order(isa).to_array());
            to.write_copy_of_slice(&bytes);
        }
        for (from, to) in from.tail().bytes().zip(to.iter_mut().skip(from.len - from.tail().len)) {
            to.write(from);
        }
    }
}

impl<S: Stores> Array<'_, S> {
    pub fn clear(self) {
        // SAFETY: the array is writable.
        unsafe { shared::clear(self.start.as_ptr(), self.len) }
    }

    /// ORs `theirs`, which may be the very same array, into this one; or ANDs it.
    pub fn combine(self, theirs: Array<'_>, or: bool) {
        combine(self, theirs, or);
    }
}

dispatch! {
    fn combine[S: Stores](isa <= VECTOR, ours: Array<'_, S>, theirs: Array<'_>, or: bool) {
        // A classic array has any alignment, and atomics on a vector need that of its size.
        let head = ours.start.addr().get().wrapping_neg() % VECTOR_BYTES;
        let (our_rest, their_rest) = (ours.part(head, usize::MAX), theirs.part(head, usize::MAX));
        for ([ours], [theirs]) in our_rest.vectors().zip(their_rest.vectors()) {
            let (seen, theirs) = (ours.load(isa), theirs.load(isa));
            if or { ours.combine::<true, _>(isa, seen, theirs) } else { ours.combine::<false, _>(isa, seen, theirs) };
        }
        for (ours, theirs) in [(ours.part(0, head), theirs), (our_rest.tail(), their_rest.tail())] {
            for (ours, theirs) in ours.cells().iter().zip(theirs.bytes()) {
                let change = |old| Some(if or { old | theirs } else { old & theirs }).filter(|&new| new != old);
                // An error only says that there was nothing to change.
                let _ = ours.fetch_update(AcqRel, Relaxed, change);
            }
        }
    }
}
