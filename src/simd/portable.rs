//! Lanes in plain Rust, for any CPU.

use super::two_keys::two_keys_in_halves;
use super::{Isa, Lanes, Shifts, level, opaque};

#[derive(Clone, Copy)]
pub struct Portable;

impl Isa for Portable {
    type Lanes = [u32; 8];
    two_keys_in_halves!();

    #[inline(always)]
    fn level(self) -> u8 {
        level::PORTABLE
    }

    #[inline(always)]
    fn lanes(self, values: [u32; 8]) -> [u32; 8] {
        values
    }
}

macro_rules! lane_by_lane {
    ($($name:ident: |$a:ident, $b:ident| $result:expr;)*) => {$(
        #[inline(always)]
        fn $name(self, other: Self) -> Self {
            core::array::from_fn(|lane| {
                let ($a, $b) = (self[lane], other[lane]);
                $result
            })
        }
    )*};
}

impl Shifts for [u32; 8] {
    lane_by_lane! {
        mul: |a, b| a.wrapping_mul(b);
        // Hidden, or SSE2 shifts through floats, which raises SIGFPE in a host that traps their errors.
        shl: |a, b| opaque(a.unbounded_shl(b).into()) as u32;
        shr: |a, b| a.wrapping_shr(b);
    }
}

impl Lanes for [u32; 8] {
    lane_by_lane! {
        and: |a, b| a & b;
        or: |a, b| a | b;
        without: |a, b| a & !b;
        add: |a, b| a.wrapping_add(b);
        xor: |a, b| a ^ b;
        eq: |a, b| u32::from(a == b).wrapping_neg();
    }

    #[inline(always)]
    fn to_array(self) -> [u32; 8] {
        self
    }

    #[inline(always)]
    fn is_zero(self) -> bool {
        self.iter().fold(0, |any, lane| any | lane) == 0
    }
}
