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
use super::probe::{one_round, two_rounds};
use super::{Estimate, Layout, Operation, Parts, Probe};
use crate::array::Blocks;
use crate::error::impossible;
use crate::plan::Plan;
use crate::simd;

pub const GEOMETRY: SplitBlocks = SplitBlocks { block_bits: 256, cells_per_lane: 32 };

pub struct Blocked;

/// One key in a filter with 64 bits of hash and so many rounds. The hash inlines into the caller, where the key's length may
/// be a constant. In a program that is built for its CPU the probe inlines too, and elsewhere it is one short call.
#[inline(always)]
pub fn inlined<const ROUNDS: u32, S: Copy>(operation: impl Operation<S>, parts: Parts<'_, S>, key: &[u8]) -> i32 {
    let (Some(blocks), Some(hasher)) = (Blocked::probe(parts), parts.key_hasher()) else { return impossible(1) };
    let first = hasher.secrets.hash(0, key);
    match simd::built_for() {
        Some(isa) => operation.one(isa, blocks, ROUNDS, first.into()).into(),
        None if ROUNDS == 1 => one_round(operation, blocks, first),
        None => two_rounds(operation, blocks, first),
    }
}

impl Layout for Blocked {
    const NAME: &CStr = c"blocked";
    const COMBINES: bool = true;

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
