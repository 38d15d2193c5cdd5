//! A filter's array: who owns it, and how it is read and written while others use it.
//!
//! No Rust reference to a live array ever exists. Single bytes go through relaxed atomics. Vectors
//! go through volatile accesses and `memcpy`, since Rust has no atomics of that width; all that is
//! asked of those is that each byte read is one that the memory held at some time.

#![allow(unsafe_code)]

mod bits;
mod blocks;
mod bulk;
mod file_lock;
mod heap;
mod memory;
mod stride;
mod turn;
mod writer;

use std::marker::PhantomData;
use std::ptr::NonNull;

pub use bits::Bits;
pub use blocks::Blocks;
pub use bulk::Combine;
pub use file_lock::{lock_to_map, lock_to_write};
pub use heap::Heap;
pub use memory::{Memory, Owner, Writable};
pub use stride::Stride;
pub(crate) use writer::with_writer;
pub use writer::{Sharing, Writer};

/// What may be done to an array.
pub trait Access: Copy {
    const WRITES: bool;
}

/// Marks a filter that cannot be written: see [`View`](crate::View).
#[derive(Clone, Copy, Debug)]
pub struct ReadOnly;

impl Access for ReadOnly {
    const WRITES: bool = false;
}

impl<M: Mode> Access for M {
    const WRITES: bool = true;
}

/// A way to write to an array.
pub trait Mode: Copy {
    const ATOMIC: bool;
}

/// Ordinary stores: nobody else is writing.
#[derive(Clone, Copy)]
pub struct Plain;

/// Atomic read-modify-writes: others may be writing.
#[derive(Clone, Copy)]
pub struct Atomic;

impl Mode for Plain {
    const ATOMIC: bool = false;
}

impl Mode for Atomic {
    const ATOMIC: bool = true;
}

/// A borrowed array. It can be written if `M` is a [`Mode`].
#[derive(Clone, Copy)]
pub struct Cells<'a, M = ReadOnly> {
    start: NonNull<u8>,
    len: usize,
    access: PhantomData<(&'a u8, M)>,
}

impl<M> Cells<'_, M> {
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    /// The array in parts of `LEN` bytes, and then what is left.
    #[inline(always)]
    pub fn parts<const LEN: usize>(self) -> impl Iterator<Item = Self> {
        (0..self.len.div_ceil(LEN)).map(move |index| self.part(index * LEN, LEN))
    }

    /// Up to `len` bytes from `offset` on.
    #[inline(always)]
    pub fn part(&self, offset: usize, len: usize) -> Self {
        let offset = offset.min(self.len);
        // SAFETY: the offset is within the array or at its end.
        let start = unsafe { self.start.add(offset) };
        Self { start, len: len.min(self.len - offset), access: PhantomData }
    }
}

/// Maps a word evenly onto `0..count` by its high bits.
#[inline(always)]
fn scale(word: u64, count: u64) -> usize {
    ((u128::from(word) * u128::from(count)) >> 64) as usize
}

fn last_error() -> crate::Error {
    // SAFETY: errno's location is valid in every thread.
    crate::Error::System(unsafe { *libc::__errno_location() })
}
