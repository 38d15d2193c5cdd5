//! An array seen as single bits.

use core::marker::PhantomData;
use core::num::NonZeroU64;
use core::ptr::NonNull;

use super::{Array, Stores, fastrange};
use crate::simd::{Isa, Lanes, Shifts, opaque_ref, prefetch, shared};
use crate::sys::atomic::AtomicU8;
use crate::sys::atomic::Ordering::{AcqRel, Relaxed};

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
        let fits = count > 0 && (count - 1) / 8 < array.len as u64;
        fits.then_some(Self { start: array.start, count, array: PhantomData })
    }

    #[inline(always)]
    pub fn at_most(self, count: NonZeroU64) -> Self {
        Self { count: self.count.min(count.get()), ..self }
    }

    #[inline(always)]
    pub fn count(self) -> u64 {
        self.count
    }

    /// The bit that lies `fraction / 2^64` of the way through the array.
    #[inline(always)]
    pub fn pick(self, fraction: u64) -> Bit<'a, S> {
        Bit { start: self.start, number: fastrange(fraction, self.count), array: PhantomData }
    }

    /// The bits `(first + i * step) % count`, for each `i` below `len`, which is at most 8. `first` is below
    /// 2^40, and the array has under 2^32 bits. With other arguments it gives wrong bits, which are still in the array.
    #[inline(always)]
    pub fn progression<I: Isa>(self, isa: I, first: u64, step: u32, len: usize) -> EightBits<'a, S, I::Lanes> {
        let numbers = isa.remainders(first, step, len, (self.count - 1) as u32);
        let (offsets, masks) = (numbers.shr(isa.splat(3)), isa.splat(1).shl(numbers.and(isa.splat(7))));
        EightBits { start: self.start, offsets, masks, len, array: PhantomData }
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

    /// Returns a byte whose lowest bit is this one, so that several bits combine with one AND each.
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
    pub fn set(self) {
        // SAFETY: the byte is in the array, and `Stores` means that the array is writable.
        unsafe { shared::or_byte(self.start.as_ptr(), (self.number / 8) as usize, self.mask(), S::ATOMIC) }
    }

    /// Sets the bit atomically, and returns whether it was set already.
    #[inline(always)]
    pub fn test_and_set(self) -> bool {
        self.byte().fetch_or(self.mask(), AcqRel) & self.mask() != 0
    }
}

/// Up to eight bits that lie in the array: the offsets of their bytes, and their masks. They are in the last
/// `len` lanes, and the others repeat one of them.
pub struct EightBits<'a, S, L> {
    start: NonNull<u8>,
    offsets: L,
    masks: L,
    len: usize,
    array: PhantomData<Array<'a, S>>,
}

/// Lanes on the stack, from where each takes one instruction. Out of a register it takes two or three, and on
/// Zen 5 a hit of a long key then takes 40% longer.
#[repr(align(32))]
struct Spilled([u32; 8]);

impl<S, L: Lanes> EightBits<'_, S, L> {
    #[inline(always)]
    pub fn all_set(&self, isa: impl Isa<Lanes = L>) -> bool {
        let spilled = Spilled(self.offsets.to_array());
        // SAFETY: `Isa::remainders` keeps each bit's number below the count of the array.
        let bytes = unsafe { isa.gather_bytes(self.start.as_ptr(), &opaque_ref(&spilled).0, self.len) };
        self.masks.without(bytes).is_zero()
    }
}

impl<S: Stores, L: Lanes> EightBits<'_, S, L> {
    /// Returns true and writes nothing if the key's earlier bits were `present`, and these are too.
    #[inline(always)]
    pub fn set_unless_present(&self, isa: impl Isa<Lanes = L>, present: bool) -> bool {
        if present && self.all_set(isa) {
            return true;
        }
        let (offsets, masks) = (self.offsets.to_array(), self.masks.to_array());
        for lane in (0..8).rev() {
            // SAFETY: the byte is in the array as above, and `Stores` means that the array is writable.
            unsafe { shared::or_byte(self.start.as_ptr(), offsets[lane] as usize, masks[lane] as u8, S::ATOMIC) }
            if lane == 4 && self.len <= 4 {
                break;
            }
        }
        false
    }
}
