//! An array seen as blocks of whole vectors.

use std::marker::PhantomData;
use std::ptr::NonNull;

use super::{Access, Cells, Mode, scale};
use crate::cpu::{Isa, LANES_BYTES, Lanes};

/// Blocks of `VECTORS` vectors. A 64-bit word picks one, so no index can be out of bounds.
#[derive(Clone, Copy)]
pub struct Blocks<'a, M, const VECTORS: usize> {
    start: NonNull<u8>,
    len: u64,
    access: PhantomData<Cells<'a, M>>,
}

impl<'a, M: Access, const VECTORS: usize> Blocks<'a, M, VECTORS> {
    const BYTES: usize = VECTORS * LANES_BYTES;

    /// `None` unless the array is one or more whole blocks and, if it is writable, aligned for vectors.
    #[inline(always)]
    pub fn new(cells: Cells<'a, M>) -> Option<Self> {
        let aligned = !M::WRITES || cells.start.addr().get().is_multiple_of(LANES_BYTES);
        let whole = cells.len != 0 && cells.len.is_multiple_of(Self::BYTES);
        (aligned && whole).then_some(Self { start: cells.start, len: cells.len as u64, access: PhantomData })
    }

    #[inline(always)]
    pub fn pick(self, word: u64) -> [Vector<'a, M>; VECTORS] {
        let block = scale(word, self.len) & !(Self::BYTES - 1);
        // SAFETY: the block starts in the array, which holds only whole ones.
        std::array::from_fn(|index| unsafe { Vector::at(self.start.add(block + index * LANES_BYTES)) })
    }

    #[inline(always)]
    pub fn prefetch(self, word: u64) {
        crate::cpu::prefetch(self.pick(word)[0].start.as_ptr());
    }
}

/// 32 bytes of an array.
#[derive(Clone, Copy)]
pub struct Vector<'a, M> {
    start: NonNull<u8>,
    access: PhantomData<Cells<'a, M>>,
}

impl<M> Vector<'_, M> {
    /// # Safety
    /// 32 bytes at `start` lie in an array with access `M`, and are aligned if they get written.
    #[inline(always)]
    pub(super) unsafe fn at(start: NonNull<u8>) -> Self {
        Self { start, access: PhantomData }
    }

    #[inline(always)]
    pub fn load<I: Isa>(&self, isa: I) -> I::Lanes {
        // SAFETY: see `at`.
        unsafe { isa.load(self.start.as_ptr()) }
    }
}

impl<M: Mode> Vector<'_, M> {
    /// Applies `change`, which must treat each lane by itself, and returns the lanes first seen.
    /// Each lane changes atomically if the mode is atomic; the vector as a whole does not.
    #[inline(always)]
    pub fn update<I: Isa>(&self, isa: I, change: impl Fn(I::Lanes) -> I::Lanes) -> I::Lanes {
        let first_seen = self.load(isa);
        if !M::ATOMIC {
            // SAFETY: see `at`.
            unsafe { change(first_seen).store(self.start.as_ptr()) };
            return first_seen;
        }
        let (mut old, mut piece) = (first_seen, 0);
        loop {
            let new = change(old);
            // SAFETY: see `at`.
            while unsafe { old.exchange(new, self.start.as_ptr(), piece) } {
                piece += 1;
                if piece == I::Lanes::PIECES {
                    return first_seen;
                }
            }
            old = self.load(isa);
        }
    }
}
