//! An array seen as single bits.

use crate::sys::atomic::AtomicU8;
use crate::sys::atomic::Ordering::{AcqRel, Relaxed};
use core::marker::PhantomData;
use core::num::NonZeroU64;
use core::ptr::NonNull;

use super::{Array, Stores, Turn, fastrange};
use crate::simd::{Isa, Lanes, Shifts, opaque_ref, prefetch, shared};

/// The first `count` bits of an array.
#[derive(Clone, Copy)]
pub struct Bits<'a, S> {
    start: NonNull<u8>,
    count: u64,
    array: PhantomData<Array<'a, S>>,
}

impl<'a, S: Copy> Bits<'a, S> {
    /// `None` unless the array has `count` bits and that is at least one.
    #[inline(always)]
    pub fn new(array: Array<'a, S>, count: u64) -> Option<Self> {
        (count > 0 && (count - 1) / 8 < array.len as u64).then_some(Self {
            start: array.start,
            count,
            array: PhantomData,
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

    /// An add takes it before it looks at any bit, so that a bit which it sees missing stays so.
    #[inline(always)]
    pub fn turn(self) -> Turn
    where
        S: Stores,
    {
        Turn::at::<S>(self.start)
    }

    /// The bit that lies `fraction / 2^64` of the way through the array.
    #[inline(always)]
    pub fn pick(self, fraction: u64) -> Bit<'a, S> {
        Bit { start: self.start, number: fastrange(fraction, self.count), array: PhantomData }
    }

    /// The bits with these numbers; one past the end would count as the last. The lanes before the
    /// last `count` must repeat one of those.
    #[inline(always)]
    pub fn eight<I: Isa>(self, isa: I, numbers: I::Lanes, count: usize) -> EightBits<'a, S, I::Lanes> {
        let numbers = numbers.min(isa.splat((self.count - 1) as u32));
        let (offsets, masks) = (numbers.shr(isa.splat(3)), isa.splat(1).shl(numbers.and(isa.splat(7))));
        EightBits { start: self.start, numbers, offsets, masks, count, array: PhantomData }
    }
}

/// A bit that lies in the array.
#[derive(Clone, Copy)]
pub struct Bit<'a, S> {
    start: NonNull<u8>,
    number: u64,
    array: PhantomData<Array<'a, S>>,
}

impl<'a, S: Copy> Bit<'a, S> {
    #[inline(always)]
    pub fn number(self) -> u64 {
        self.number
    }

    #[inline(always)]
    fn byte(self) -> &'a AtomicU8 {
        // SAFETY: the byte is in the array. Relaxed loads of a byte are allowed on read-only memory.
        unsafe { self.start.add((self.number / 8) as usize).cast().as_ref() }
    }

    #[inline(always)]
    pub fn prefetch(self) {
        prefetch(self.byte().as_ptr());
    }

    /// The bit comes as the lowest of a byte, so that several combine with one AND each.
    #[inline(always)]
    pub fn get(self) -> u8 {
        self.byte().load(Relaxed).rotate_right(self.number as u32)
    }
}

impl<S: Stores> Bit<'_, S> {
    #[inline(always)]
    fn mask(self) -> u8 {
        1_u8.rotate_left(self.number as u32)
    }

    #[inline(always)]
    fn set_in_turn(self, turn: &Turn) -> bool {
        // SAFETY: the byte is in the array, which is writable.
        unsafe { turn.or_plainly(NonNull::from(self.byte()).cast(), &[[0], [self.mask().into()]]) }
    }

    #[inline(always)]
    pub fn set(self, turn: &Turn) {
        if !self.set_in_turn(turn) {
            // SAFETY: the byte is in the array, which is writable.
            unsafe { or_byte::<S>(self.start, (self.number / 8) as usize, self.mask()) }
        }
    }

    /// Sets a bit that this turn saw missing. Returns whether another writer has set it since.
    #[inline(always)]
    pub fn was_set_meanwhile(self, turn: &Turn) -> bool {
        !self.set_in_turn(turn) && self.byte().fetch_or(self.mask(), AcqRel) & self.mask() != 0
    }
}

/// Eight bits that lie in the array: the offsets of their bytes, and their masks.
pub struct EightBits<'a, S, L> {
    start: NonNull<u8>,
    numbers: L,
    offsets: L,
    masks: L,
    count: usize,
    array: PhantomData<Array<'a, S>>,
}

/// Lanes on the stack, from where each takes one instruction; out of a register it takes two or
/// three. `opaque_ref` keeps them there, and saves a call 12 to 24 instructions.
#[repr(align(32))]
struct Spilled<const N: usize>([[u32; 8]; N]);

impl<S, L: Lanes> EightBits<'_, S, L> {
    #[inline(always)]
    pub fn all_set(&self, isa: impl Isa<Lanes = L>) -> bool {
        let spilled = Spilled([self.offsets.to_array()]);
        self.missing(isa, &opaque_ref(&spilled).0[0]).is_zero()
    }

    /// Loads the bytes one by one, which is faster than a hardware gather.
    #[inline(always)]
    fn missing(&self, isa: impl Isa<Lanes = L>, offsets: &[u32; 8]) -> L {
        // SAFETY: the offsets are `self.offsets`, which are in the array.
        self.masks.without(unsafe { isa.gather_bytes(self.start.as_ptr(), offsets, self.count) })
    }
}

impl<'a, S: Stores, L: Lanes> EightBits<'a, S, L> {
    /// Sets the bits if any is missing, except for `spared`. If that is `None`, the first missing one becomes it.
    #[inline(always)]
    pub fn set_but_one(&self, isa: impl Isa<Lanes = L>, turn: &Turn, spared: &mut Option<Bit<'a, S>>) {
        let spilled = Spilled([self.offsets.to_array(), self.numbers.to_array()]);
        let Spilled([offsets, numbers]) = opaque_ref(&spilled);
        // Once a bit is spared, the rest need no look. Without a turn the look stays: it fetches the cache
        // lines at once, where locked ORs would wait for them one by one.
        let present = if spared.is_some() && turn.is_held() {
            0
        } else {
            self.missing(isa, offsets).eq(isa.splat(0)).byte_signs()
        };
        if present != u32::MAX {
            let first = Bit {
                start: self.start,
                number: numbers[present.trailing_ones() as usize / 4 % 8].into(),
                array: PhantomData,
            };
            let is_spared = self.numbers.eq(isa.splat(spared.get_or_insert(first).number as u32));
            // ORs of nothing cost less than a mispredicted loop over the missing bits.
            Self { masks: self.masks.without(is_spared), ..*self }.set(isa, turn, false);
        }
    }

    /// With `look_first`, it returns true and writes nothing if all were set.
    #[inline(always)]
    pub fn set(&self, isa: impl Isa<Lanes = L>, turn: &Turn, look_first: bool) -> bool {
        let spilled = Spilled([self.offsets.to_array(), self.masks.to_array()]);
        let Spilled(lanes @ [offsets, masks]) = opaque_ref(&spilled);
        if look_first && self.missing(isa, offsets).is_zero() {
            return true;
        }
        // SAFETY: the offsets are in the array, which is writable.
        if unsafe { turn.or_plainly(self.start, lanes) } {
            return false;
        }
        macro_rules! unrolled {
            ($($lane:literal)*) => {$(
                // SAFETY: the offsets are in the array, which is writable.
                unsafe { or_byte::<S>(self.start, offsets[$lane] as usize, masks[$lane] as u8) }
                if self.count == 8 - $lane {
                    return false;
                }
            )*};
        }
        unrolled!(7 6 5 4 3 2 1 0);
        false
    }
}

/// # Safety
/// The byte is valid for writes.
#[inline(always)]
unsafe fn or_byte<S: Stores>(start: NonNull<u8>, offset: usize, mask: u8) {
    // SAFETY: the caller's promise.
    unsafe {
        if S::ATOMIC {
            start.add(offset).cast::<AtomicU8>().as_ref().fetch_or(mask, AcqRel);
        } else {
            shared::or_byte(start.as_ptr(), offset, mask);
        }
    }
}
