//! The blocked filter, a split block Bloom filter: each round picks a block of 256 bits, and one
//! bit in each of its eight lanes.

pub mod census;
pub mod model;
mod probe;

use core::ffi::CStr;

pub use probe::{SALTS, mask};

use self::model::{LANES, SplitBlocks};
use super::{Estimate, Layout, SetOperation};
use crate::array::{Array, Blocks, Frame, Stores};
use crate::plan::Plan;

pub const GEOMETRY: SplitBlocks = SplitBlocks { block_bits: 256, cells_per_lane: 32 };

pub struct Blocked;

impl Layout for Blocked {
    const NAME: &CStr = c"blocked";
    const COMBINES: bool = true;

    type Probe<'a, S: Copy> = Blocks<'a, S, 1>;

    #[inline(always)]
    fn fits(plan: &Plan) -> bool {
        GEOMETRY.fits(plan)
    }

    #[inline(always)]
    fn rounds(plan: &Plan) -> u32 {
        (plan.hashes / LANES).into()
    }

    #[inline(always)]
    fn probe<'a, S: Copy>(_: &Plan, _: Frame<'a>, array: Array<'a, S>) -> Option<Self::Probe<'a, S>> {
        Blocks::new(array)
    }

    fn combine(how: SetOperation, _: &Plan, ours: Array<'_, impl Stores>, theirs: Array<'_>, _: [Frame<'_>; 2]) {
        how.on_bits(ours, theirs);
    }

    fn estimate(plan: &Plan, _: Frame<'_>, array: Array<'_>) -> Estimate {
        census::of_bits(array).estimate(GEOMETRY, plan)
    }
}
