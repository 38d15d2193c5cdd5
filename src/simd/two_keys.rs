//! The lanes of two keys side by side, for batches.

use super::{Lanes, Shifts};

/// The lanes of two keys, in one register if the CPU has such.
pub trait TwoKeys: Shifts {
    type Half;

    /// `self` has one bit in each lane. Gives 0 for each half of `blocks` that has all eight.
    fn misses(self, blocks: Self) -> [u8; 2];
    fn halves(self) -> [Self::Half; 2];
}

#[derive(Clone, Copy)]
pub struct Halves<L>(pub L, pub L);

macro_rules! on_both_halves {
    ($($name:ident),*) => {$(
        #[inline(always)]
        fn $name(self, other: Self) -> Self {
            Self(self.0.$name(other.0), self.1.$name(other.1))
        }
    )*};
}

impl<L: Lanes> Shifts for Halves<L> {
    on_both_halves!(mul, shl, shr);
}

impl<L: Lanes> TwoKeys for Halves<L> {
    type Half = L;

    #[inline(always)]
    fn halves(self) -> [L; 2] {
        [self.0, self.1]
    }

    #[inline(always)]
    fn misses(self, blocks: Self) -> [u8; 2] {
        [u8::from(!self.0.without(blocks.0).is_zero()), u8::from(!self.1.without(blocks.1).is_zero())]
    }
}

/// Completes an [`Isa`] whose registers hold no more than one key's lanes.
macro_rules! two_keys_in_halves {
    () => {
        type TwoKeys = $crate::simd::two_keys::Halves<Self::Lanes>;

        #[inline(always)]
        fn join(self, low: Self::Lanes, high: Self::Lanes) -> Self::TwoKeys {
            $crate::simd::two_keys::Halves(low, high)
        }
    };
}
pub(super) use two_keys_in_halves;
