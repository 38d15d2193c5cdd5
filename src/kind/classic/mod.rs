//! libbloom 2.0's filter. A key's two MurmurHash2 values `a` and `b` pick the bits
//! `(a + i * b) % bits`, for each `i` below `hashes`.
//!
//! libbloom divides once for each bit. [`stride`] and [`fractions`] are two ways to do without.

mod estimate;
mod fractions;
pub mod model;
mod murmur;
mod murmur_many;
mod one_key;
mod spread;
mod stride;

use core::ffi::CStr;

pub use murmur::murmurhash2;

use self::fractions::Fractions;
use super::{Estimate, Layout, Operation, SetOperation};
use crate::array::{Array, Bits, Frame, Stores};
use crate::batch::Keys;
use crate::plan::Plan;

pub struct Classic;

impl Layout for Classic {
    const NAME: &CStr = c"classic";
    const COMBINES: bool = true;
    const NATIVE: bool = false;
    const ROUNDS_TO_REJECT: u32 = 2;

    type Probe<'a, S: Copy> = Fractions<'a, S>;

    #[inline(always)]
    fn fits(plan: &Plan) -> bool {
        plan.hashes > 0 && plan.bits > 0 && (plan.bits - 1) / 8 < plan.bytes as u64
    }

    #[inline(always)]
    fn rounds(plan: &Plan) -> u32 {
        plan.hashes.into()
    }

    #[inline(always)]
    fn probe<'a, S: Copy>(plan: &Plan, _: Frame<'a>, array: Array<'a, S>) -> Option<Fractions<'a, S>> {
        Bits::new(array, plan.bits).map(Fractions)
    }

    fn combine(how: SetOperation, plan: &Plan, ours: Array<'_, impl Stores>, theirs: Array<'_>, _: [Frame<'_>; 2]) {
        // Another thread's plain OR could undo one of these writes.
        let _turn = Bits::new(ours, plan.bits).map(Bits::turn);
        how.on_bits(ours, theirs);
    }

    fn estimate(plan: &Plan, _: Frame<'_>, array: Array<'_>) -> Estimate {
        estimate::of(plan, array)
    }

    #[inline(always)]
    fn one_key<S: Copy>(
        operation: impl Operation<S>,
        plan: &Plan,
        _: Frame<'_>,
        probe: Fractions<'_, S>,
        key: &[u8],
    ) -> i32 {
        one_key::run(operation, probe, key, plan.hashes.into())
    }

    #[inline(always)]
    fn hash_all(plan: &Plan, _: Frame<'_>, keys: impl Keys, firsts: &mut [u64], steps: &mut [u64]) {
        keys.hash_all(murmur_many::SideBySide, firsts, steps);
        fractions::convert_all(plan.bits, firsts, steps);
    }
}
