//! The blocked filter, a split block Bloom filter: each round picks a block of 256 bits, and one
//! bit in each of its eight lanes.

pub mod census;
pub mod model;
mod probe;
mod ready_words;
pub mod search;

use core::ffi::CStr;

pub use probe::{SALTS, insert, mask};

use self::model::SplitBlocks;
use self::ready_words::ReadyWords;
use super::{Estimate, Layout, Parts, Probe};
use crate::array::Blocks;
use crate::plan::Plan;

pub const GEOMETRY: SplitBlocks = SplitBlocks { block_bits: 256, cells_per_lane: 32 };

pub struct Blocked;

impl Layout for Blocked {
    const NAME: &CStr = c"blocked";
    const COMBINES: bool = true;
    const INLINES: bool = true;

    type Probe<'a, S: Copy> = Blocks<'a, S, 1>;

    #[inline(always)]
    fn fits(plan: &Plan) -> bool {
        GEOMETRY.fits(plan)
    }

    #[inline(always)]
    fn probe<S: Copy>(parts: Parts<'_, S>) -> Option<Self::Probe<'_, S>> {
        Blocks::new(parts.array)
    }

    #[inline(always)]
    fn ready_words<S: Copy>(Parts { plan, array, .. }: Parts<'_, S>) -> Option<impl Probe<S>> {
        Blocks::new(array).filter(|_| plan.hash_bits == 64 && plan.hashes <= 16).map(ReadyWords)
    }

    fn estimate(parts: Parts<'_>) -> Estimate {
        census::of_bits(parts.array).estimate(GEOMETRY, parts.plan)
    }
}
