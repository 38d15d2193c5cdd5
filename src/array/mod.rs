//! A filter's array: who owns it, and how it is read and written while others use it.
//!
//! Other threads may write to an array at any time, so no slice of it is ever made. Single bytes go
//! through atomics, and anything wider through [`simd::shared`](crate::simd::shared).

#![allow(unsafe_code)]

mod annex;
mod bits;
mod blocks;
mod borrowed;
mod bulk;
mod cells;
mod frame;
mod halves;
mod heap;
mod memory;
mod slice;
mod stores;

use core::marker::PhantomData;
use core::ptr::NonNull;

pub use annex::Chunks;
pub use bits::{Bit, Bits, EightBits};
pub use blocks::{Block, Blocks, Vector};
pub use borrowed::Borrowed;
pub use cells::Cells;
pub use frame::{Frame, footprint};
pub use halves::Halves;
pub use heap::Heap;
pub use memory::{Memory, Owner};
pub use slice::{Answers, Slice};
pub(crate) use stores::with_stores;
pub use stores::{Atomic, Chosen, Plain, Sharing, Stores};

/// Marks a filter that cannot be written: see [`View`](crate::View).
#[derive(Clone, Copy, Debug)]
pub struct ReadOnly;

/// Marks a filter that can be written: see [`Filter`](crate::Filter).
#[derive(Clone, Copy, Debug)]
pub struct Writable;

/// A borrowed array. It can be written if `S` is one of the [`Stores`].
#[derive(Clone, Copy)]
pub struct Array<'a, S = ReadOnly> {
    start: NonNull<u8>,
    len: usize,
    stores: PhantomData<(&'a u8, S)>,
}

impl<'a> From<&'a [u8]> for Array<'a> {
    fn from(bytes: &'a [u8]) -> Self {
        Self { start: NonNull::from(bytes).cast(), len: bytes.len(), stores: PhantomData }
    }
}

impl<'a, S: Copy> Array<'a, S> {
    #[inline(always)]
    pub fn len(self) -> usize {
        self.len
    }

    /// The array in parts of `LEN` bytes, and then what is left.
    #[inline(always)]
    pub fn parts<const LEN: usize>(self) -> impl Iterator<Item = Self> {
        (0..self.len.div_ceil(LEN)).map(move |index| self.part(index * LEN, LEN))
    }

    /// Up to `len` bytes from `offset` on.
    #[inline(always)]
    pub fn part(self, offset: usize, len: usize) -> Self {
        let offset = offset.min(self.len);
        // SAFETY: the offset is within the array or at its end.
        let start = unsafe { self.start.add(offset) };
        Self { start, len: len.min(self.len - offset), stores: PhantomData }
    }

    /// The first `len` bytes and the rest. `None` if there are not so many.
    #[inline(always)]
    pub fn split_at(self, len: usize) -> Option<(Self, Self)> {
        (len <= self.len).then(|| (self.part(0, len), self.part(len, usize::MAX)))
    }

    /// Only this module may say how an array is written.
    #[inline(always)]
    fn retyped<T>(self) -> Array<'a, T> {
        Array { start: self.start, len: self.len, stores: PhantomData }
    }
}

/// Lemire's fastrange: maps a word evenly onto `0..count` by its high bits.
#[inline(always)]
pub fn fastrange(word: u64, count: u64) -> u64 {
    ((u128::from(word) * u128::from(count)) >> 64) as u64
}
