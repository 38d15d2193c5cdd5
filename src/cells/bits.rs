//! An array seen as single bits.

use std::marker::PhantomData;
use std::num::NonZeroU64;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use super::{Cells, Mode, scale};

/// The first `count` bits of an array. A 64-bit word picks one, so no index can be out of bounds.
#[derive(Clone, Copy)]
pub struct Bits<'a, M> {
    pub(super) start: NonNull<u8>,
    count: u64,
    access: PhantomData<Cells<'a, M>>,
}

impl<'a, M: Copy> Bits<'a, M> {
    /// `None` unless the array has `count` bits and that is at least one.
    #[inline(always)]
    pub fn new(cells: Cells<'a, M>, count: u64) -> Option<Self> {
        (count > 0 && (count - 1) / 8 < cells.len as u64).then_some(Self {
            start: cells.start,
            count,
            access: PhantomData,
        })
    }

    #[inline(always)]
    pub fn at_most(self, count: NonZeroU64) -> Self {
        Self { count: self.count.min(count.get()), ..self }
    }

    #[inline(always)]
    pub fn count(self) -> u64 {
        self.count
    }

    /// The byte, and the number of the bit. A rotation takes that modulo 8 for free.
    #[inline(always)]
    fn pick(self, word: u64) -> (&'a AtomicU8, u32) {
        let bit = scale(word, self.count);
        // SAFETY: `bit < count`, which `new` checked against the array. Relaxed loads of one byte
        // are allowed on read-only memory, and stores need a `Mode`.
        (unsafe { self.start.add(bit / 8).cast().as_ref() }, bit as u32)
    }

    #[inline(always)]
    pub fn prefetch(self, word: u64) {
        crate::cpu::prefetch(self.pick(word).0.as_ptr());
    }

    /// The bit comes as the lowest of a byte, so that several combine with one AND each.
    #[inline(always)]
    pub fn get(self, word: u64) -> u8 {
        let (byte, place) = self.pick(word);
        byte.load(Relaxed).rotate_right(place)
    }
}

impl<M: Mode> Bits<'_, M> {
    /// Sets a bit, and returns what `get` gave before.
    #[inline(always)]
    pub fn set(self, word: u64) -> u8 {
        let (byte, place) = self.pick(word);
        let old = byte.load(Relaxed).rotate_right(place);
        if !M::ATOMIC {
            byte.store((old | 1).rotate_left(place), Relaxed);
        } else if old & 1 == 0 {
            byte.fetch_or(1_u8.rotate_left(place), Relaxed);
        }
        old
    }
}
