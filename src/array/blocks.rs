//! An array seen as blocks of whole vectors.

use core::marker::PhantomData;
use core::ptr::NonNull;

use super::{Array, Stores, fastrange};
use crate::error::impossible;
use crate::simd::{Isa, Lanes, VECTOR_BYTES, prefetch};

/// Blocks of `VECTORS` vectors. A 64-bit word picks one, so no index can be out of bounds.
#[derive(Clone, Copy)]
pub struct Blocks<'a, S, const VECTORS: usize>(Array<'a, S>);

impl<'a, S: Copy, const VECTORS: usize> Blocks<'a, S, VECTORS> {
    const BYTES: usize = VECTORS * VECTOR_BYTES;

    /// `None` unless the array is one or more whole blocks.
    #[inline(always)]
    pub fn new(array: Array<'a, S>) -> Option<Self> {
        (array.len != 0 && array.len.is_multiple_of(Self::BYTES)).then_some(Self(array))
    }

    #[inline(always)]
    pub fn pick(self, word: u64) -> [Vector<'a, S>; VECTORS] {
        let block = fastrange(word, self.0.len as u64) as usize & !(Self::BYTES - 1);
        // SAFETY: the block starts in the array, which holds only whole ones.
        core::array::from_fn(|index| unsafe { Vector::at(self.0.start.add(block + index * VECTOR_BYTES)) })
    }
}

/// 32 bytes of an array.
#[derive(Clone, Copy)]
pub struct Vector<'a, S> {
    start: NonNull<u8>,
    array: PhantomData<Array<'a, S>>,
}

impl<S> PartialEq for Vector<'_, S> {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        self.start == other.start
    }
}

impl<S> Vector<'_, S> {
    /// # Safety
    /// 32 bytes at `start` lie in an `Array<S>`.
    #[inline(always)]
    pub(super) unsafe fn at(start: NonNull<u8>) -> Self {
        Self { start, array: PhantomData }
    }

    #[inline(always)]
    pub fn prefetch(&self) {
        prefetch(self.start.as_ptr());
    }

    #[inline(always)]
    pub fn load<I: Isa>(&self, isa: I) -> I::Lanes {
        // SAFETY: see `at`.
        unsafe { isa.load(self.start.as_ptr()) }
    }
}

impl<S: Stores> Vector<'_, S> {
    /// Applies `change`, which must treat each lane by itself, to a vector that was loaded as `seen`.
    /// Atomic stores go piece by piece. The result is false if another writer got to the last piece
    /// first, and left nothing there to change.
    #[inline(always)]
    pub fn update<I: Isa>(&self, isa: I, seen: I::Lanes, change: impl Fn(I::Lanes) -> I::Lanes) -> bool {
        let (start, wanted) = (self.start.as_ptr(), change(seen));
        if !S::ATOMIC {
            // SAFETY: see `at`.
            unsafe { wanted.store(start) };
            return true;
        }
        if !start.addr().is_multiple_of(VECTOR_BYTES) {
            return impossible(false);
        }
        let mut changed = false;
        for piece in 0..I::Lanes::PIECES {
            let (mut old, mut new) = (seen, wanted);
            while old.differs(new, piece) {
                // SAFETY: see `at`; the alignment was checked.
                changed = unsafe { old.exchange(new, start, piece) };
                if changed {
                    break;
                }
                old = self.load(isa);
                new = change(old);
            }
        }
        changed
    }
}
