//! Lanes in two 128-bit registers. NEON is part of every aarch64 Linux target.

use std::arch::aarch64::*;
use std::mem::transmute;

use super::lanes::{Isa, Lanes, Shifts, read_shared};
use super::pair::pairs_of_halves;

#[derive(Clone, Copy)]
pub struct Neon;

impl Isa for Neon {
    type Lanes = [uint32x4_t; 2];
    pairs_of_halves!();

    #[inline(always)]
    fn lanes(self, values: [u32; 8]) -> Self::Lanes {
        // SAFETY: same size, and every bit pattern is valid.
        unsafe { transmute(values) }
    }

    #[inline(always)]
    unsafe fn load(self, from: *const u8) -> Self::Lanes {
        // SAFETY: the caller vouches for 32 bytes.
        unsafe { [read_shared(from), read_shared(from.add(16))] }
    }
}

macro_rules! half_by_half {
    ($($name:ident: |$a:ident, $b:ident| $result:expr;)*) => {$(
        #[inline(always)]
        fn $name(self, other: Self) -> Self {
            // SAFETY: the target has NEON.
            let half = |$a, $b| unsafe { $result };
            [half(self[0], other[0]), half(self[1], other[1])]
        }
    )*};
}

impl Shifts for [uint32x4_t; 2] {
    half_by_half! {
        mul: |a, b| vmulq_u32(a, b);
        shl: |a, b| vshlq_u32(a, vreinterpretq_s32_u32(b));
        shr: |a, b| vshlq_u32(a, vnegq_s32(vreinterpretq_s32_u32(b)));
    }
}

impl Lanes for [uint32x4_t; 2] {
    half_by_half! {
        and: |a, b| vandq_u32(a, b);
        or: |a, b| vorrq_u32(a, b);
        without: |a, b| vbicq_u32(a, b);
        add: |a, b| vaddq_u32(a, b);
        sub: |a, b| vsubq_u32(a, b);
        xor: |a, b| veorq_u32(a, b);
        eq: |a, b| vceqq_u32(a, b);
    }

    #[inline(always)]
    fn to_array(self) -> [u32; 8] {
        // SAFETY: same size, and every bit pattern is valid.
        unsafe { transmute(self) }
    }

    #[inline(always)]
    fn is_zero(self) -> bool {
        // SAFETY: the target has NEON.
        unsafe { vmaxvq_u32(vorrq_u32(self[0], self[1])) == 0 }
    }

    #[inline(always)]
    unsafe fn store(self, to: *mut u8) {
        // SAFETY: the caller vouches for 32 aligned bytes.
        unsafe {
            to.cast::<uint32x4_t>().write_volatile(self[0]);
            to.cast::<uint32x4_t>().add(1).write_volatile(self[1]);
        }
    }
}
