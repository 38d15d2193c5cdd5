//! Lanes in two 128-bit registers.

use core::arch::aarch64::*;
use core::mem::transmute;

use super::two_keys::two_keys_in_halves;
use super::{Isa, Lanes, Shifts, level};

#[derive(Clone, Copy)]
pub struct Neon;

impl Isa for Neon {
    type Lanes = [uint32x4_t; 2];
    two_keys_in_halves!();

    #[inline(always)]
    fn lanes(self, values: [u32; 8]) -> Self::Lanes {
        // SAFETY: same size, and every bit pattern is valid.
        unsafe { transmute(values) }
    }

    #[inline(always)]
    fn level(self) -> u8 {
        level::VECTOR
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
}
