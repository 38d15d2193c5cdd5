//! Lanes in plain Rust, for any CPU.

use super::lanes::{Isa, Lanes, Shifts, read_shared};
use super::pair::pairs_of_halves;

#[derive(Clone, Copy)]
pub struct Portable;

impl Isa for Portable {
    type Lanes = [u32; 8];
    pairs_of_halves!();

    #[inline(always)]
    fn is_portable(self) -> bool {
        true
    }

    #[inline(always)]
    fn lanes(self, values: [u32; 8]) -> [u32; 8] {
        values
    }

    #[inline(always)]
    unsafe fn load(self, from: *const u8) -> [u32; 8] {
        // SAFETY: the caller vouches for 32 bytes.
        std::array::from_fn(|lane| unsafe { read_shared(from.add(4 * lane)) })
    }
}

macro_rules! lane_by_lane {
    ($($name:ident: |$a:ident, $b:ident| $result:expr;)*) => {$(
        #[inline(always)]
        fn $name(self, other: Self) -> Self {
            std::array::from_fn(|lane| {
                let ($a, $b) = (self[lane], other[lane]);
                $result
            })
        }
    )*};
}

impl Shifts for [u32; 8] {
    lane_by_lane! {
        mul: |a, b| a.wrapping_mul(b);
        shl: |a, b| a.unbounded_shl(b);
        shr: |a, b| a.wrapping_shr(b);
    }
}

impl Lanes for [u32; 8] {
    lane_by_lane! {
        and: |a, b| a & b;
        or: |a, b| a | b;
        without: |a, b| a & !b;
        add: |a, b| a.wrapping_add(b);
        sub: |a, b| a.wrapping_sub(b);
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

    #[inline(always)]
    unsafe fn store(self, to: *mut u8) {
        for (lane, value) in self.into_iter().enumerate() {
            // SAFETY: the caller vouches for 32 aligned bytes.
            unsafe { to.cast::<u32>().add(lane).write_volatile(value) }
        }
    }
}
