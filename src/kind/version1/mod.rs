//! Filters from files of version 1. They keep working, in plain code; only files make new ones.

mod counters;
mod hash;

use core::ffi::CStr;

use super::blocked::model::SplitBlocks;
use super::blocked::{Blocked, census};
use super::{Estimate, Layout, Operation, Parts, SetOperation};
use crate::Plan;
use crate::array::{Blocks, Stores};
use crate::error::impossible;
use crate::hash::{Hasher, KeyHasher};
use crate::simd::Portable;

/// What the two layouts share. Their rounds are those of today's blocked filter.
macro_rules! rounds_of_version_1 {
    ($vectors:literal) => {
        const COMBINES: bool = true;

        type Probe<'a, S: Copy> = Blocks<'a, S, $vectors>;

        fn probe<S: Copy>(parts: Parts<'_, S>) -> Option<Self::Probe<'_, S>> {
            Blocks::new(parts.array)
        }

        #[inline(always)]
        fn hasher<S>(_: Parts<'_, S>) -> Option<impl Hasher> {
            None::<KeyHasher<'_>>
        }

        #[inline(never)]
        fn one_key<S: Copy>(operation: impl Operation<S>, parts: Parts<'_, S>, key: &[u8]) -> i32 {
            let Some(probe) = Self::probe(parts) else { return impossible(1) };
            super::probe::any_rounds(operation, probe, Self::rounds(parts.plan), hash::hash(key, parts.plan.seed))
        }
    };
}

/// Today's blocked filter, with the old hash.
pub struct OldBlocked;

impl Layout for OldBlocked {
    const NAME: &CStr = Blocked::NAME;

    rounds_of_version_1!(1);

    fn fits(plan: &Plan) -> bool {
        Blocked::fits(plan)
    }

    fn estimate(parts: Parts<'_>) -> Estimate {
        Blocked::estimate(parts)
    }
}

/// The same rounds, over four-bit counters.
pub struct OldCounting;

const COUNTERS: SplitBlocks = SplitBlocks { block_bits: 512, cells_per_lane: 16 };

impl Layout for OldCounting {
    const NAME: &CStr = c"counting";
    const REMOVES: bool = true;

    rounds_of_version_1!(2);

    fn fits(plan: &Plan) -> bool {
        COUNTERS.fits(plan)
    }

    fn count(parts: Parts<'_>, key: &[u8]) -> u64 {
        let Some(blocks) = Self::probe(parts) else { return impossible(u64::MAX) };
        counters::lowest(blocks, Self::rounds(parts.plan), hash::hash(key, parts.plan.seed))
    }

    fn combine(how: SetOperation, ours: Parts<'_, impl Stores>, theirs: Parts<'_>) {
        let (Some(ours), Some(theirs)) = (Self::probe(ours), Self::probe(theirs)) else { return impossible(()) };
        counters::combine(how, ours, theirs);
    }

    #[cold]
    fn estimate(parts: Parts<'_>) -> Estimate {
        census::of_blocks::<_, 2, { census::BLOCKS_AT_ONCE * 64 }>(Portable, parts.array, counters::occupied)
            .estimate(COUNTERS, parts.plan)
    }
}
