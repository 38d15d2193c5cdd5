//! The lanes of two keys side by side, for batches.

use super::{Lanes, Shifts};

/// The lanes of two keys, in one register if the CPU has such.
pub trait TwoKeys: Shifts {
    /// `self & !other`.
    fn without(self, other: Self) -> Self;
    /// A bit for each of the eight halves that is 0, from the lowest on.
    fn zero_halves(pairs: [Self; 4]) -> u8;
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
    on_both_halves!(without);

    #[inline(always)]
    fn zero_halves([a, b, c, d]: [Self; 4]) -> u8 {
        L::which_are_zero([a.0, a.1, b.0, b.1, c.0, c.1, d.0, d.1])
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
