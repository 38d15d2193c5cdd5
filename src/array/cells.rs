//! A counting filter's array: its spill tables, and then its lines.

use core::marker::PhantomData;
use core::ptr::NonNull;

use zerocopy::little_endian::U64;
use zerocopy::{FromBytes, Immutable, Unaligned};

use super::frame::TAIL_BYTES;
use super::{Array, Atomic, Chunks, Frame, Halves, ReadOnly, Stores};

/// The end of a header, before its seal.
#[derive(FromBytes, Immutable, Unaligned)]
#[repr(C)]
struct Sizes {
    bytes: U64,
    seed: U64,
    hash_bits_and_spill: U64,
    secrets: [u8; 64],
}

impl Sizes {
    /// Those of the spill tables and of the lines.
    #[inline(always)]
    fn parts(&self) -> (usize, usize) {
        let spill = (self.hash_bits_and_spill.get() >> 8) as usize;
        (spill, (self.bytes.get() as usize).wrapping_sub(spill))
    }
}

/// It takes the sizes from the header, so that it fits two registers. On the stack it would make a check
/// a quarter slower.
#[derive(Clone, Copy)]
pub struct Cells<'a, S> {
    start: NonNull<u8>,
    on_heap: bool,
    array: PhantomData<Array<'a, S>>,
}

impl<'a, S: Copy> Cells<'a, S> {
    /// `None` unless the frame's header describes this array, and leaves it whole pairs of lines.
    #[inline(always)]
    pub fn new(frame: Frame<'a>, array: Array<'a, S>) -> Option<Self> {
        let (spill, lines) = frame.last::<Sizes>().filter(|_| frame.array() == array.start)?.parts();
        Halves::new(array.split_at(spill).filter(|(_, rest)| rest.len == lines)?.1)?;
        Some(Self { start: array.start, on_heap: frame.heap_array().is_some(), array: PhantomData })
    }

    #[inline(always)]
    fn frame(self) -> Frame<'a> {
        // SAFETY: `new` has seen a frame of this length here, and has noted whether it is on the heap.
        unsafe { Frame::new(self.start, size_of::<Sizes>() + TAIL_BYTES, false, self.on_heap) }
    }

    #[inline(always)]
    pub fn lines(self) -> Halves<'a, S> {
        // SAFETY: `new` has checked all of this, and a header never changes.
        unsafe {
            let (spill, len) = self.frame().last::<Sizes>().unwrap_unchecked().parts();
            Halves::new(Array { start: self.start.add(spill), len, stores: PhantomData }).unwrap_unchecked()
        }
    }

    /// The annexes that there are now, and then the front of the array.
    #[inline(always)]
    pub fn spill(self) -> Chunks<'a, S> {
        let len = self.frame().last::<Sizes>().map_or(0, |sizes| sizes.parts().0);
        Chunks::new(Array { start: self.start, len, stores: PhantomData }, self.frame())
    }

    #[inline(always)]
    pub fn read_only(self) -> Cells<'a, ReadOnly> {
        Cells { start: self.start, on_heap: self.on_heap, array: PhantomData }
    }
}

impl<'a, S: Stores> Cells<'a, S> {
    /// See [`Array::atomic`].
    #[inline(always)]
    pub fn atomic(self) -> Cells<'a, Atomic> {
        Cells { start: self.start, on_heap: self.on_heap, array: PhantomData }
    }
}
