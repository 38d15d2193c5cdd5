//! Filters from files of version 1. They keep working, in plain code; only files make new ones.

mod counters;
mod hash;

use core::ffi::CStr;

use super::blocked::model::{LANES, SplitBlocks};
use super::blocked::{Blocked, GEOMETRY, census};
use super::{Estimate, Layout, Operation, SetOperation, one_key};
use crate::Plan;
use crate::array::{Array, Blocks, Frame, Stores, combine};
use crate::batch::Keys;

/// What the two layouts share. Their rounds are those of today's blocked filter.
macro_rules! rounds_of_version_1 {
    ($vectors:literal) => {
        const IS_RARE: bool = true;

        type Probe<'a, S: Copy> = Blocks<'a, S, $vectors>;

        fn rounds(plan: &Plan) -> u32 {
            (plan.hashes / LANES).into()
        }

        fn probe<'a, S: Copy>(_: &Plan, _: Frame<'a>, array: Array<'a, S>) -> Option<Self::Probe<'a, S>> {
            Blocks::new(array)
        }

        fn one_key<S: Copy>(
            operation: impl Operation<S>,
            plan: &Plan,
            _: Frame<'_>,
            probe: Self::Probe<'_, S>,
            key: &[u8],
        ) -> i32 {
            one_key::any_rounds(operation, probe, Self::rounds(plan), hash::hash(key, plan.seed))
        }

        fn hash_all(plan: &Plan, _: Frame<'_>, keys: impl Keys, firsts: &mut [u64], steps: &mut [u64]) {
            let mut places = firsts.iter_mut().zip(steps);
            keys.each(|key| {
                if let Some((first, step)) = places.next() {
                    crate::hash::Hash { first: *first, step: *step } = hash::hash(key, plan.seed);
                }
            });
        }
    };
}

/// Today's blocked filter, with the old hash.
pub struct OldBlocked;

impl Layout for OldBlocked {
    const NAME: &CStr = Blocked::NAME;
    const COMBINES: bool = true;

    rounds_of_version_1!(1);

    fn fits(plan: &Plan) -> bool {
        Blocked::fits(plan)
    }

    fn combine(how: SetOperation, _: &Plan, ours: Array<'_, impl Stores>, theirs: Array<'_>, _: [Frame<'_>; 2]) {
        how.on_bits(ours, theirs);
    }

    #[cold]
    fn estimate(plan: &Plan, _: Frame<'_>, array: Array<'_>) -> Estimate {
        census::of_bits(array).estimate(GEOMETRY, plan)
    }
}

/// The same rounds, over four-bit counters.
pub struct OldCounting;

const COUNTERS: SplitBlocks = SplitBlocks { block_bits: 512, cells_per_lane: 16 };

impl Layout for OldCounting {
    const NAME: &CStr = c"counting";
    const COMBINES: bool = true;
    const REMOVES: bool = true;

    rounds_of_version_1!(2);

    fn fits(plan: &Plan) -> bool {
        COUNTERS.fits(plan)
    }

    fn combine(how: SetOperation, _: &Plan, ours: Array<'_, impl Stores>, theirs: Array<'_>, _: [Frame<'_>; 2]) {
        combine(ours.atomic(), theirs, counters::Rule(how));
    }

    #[cold]
    fn estimate(plan: &Plan, _: Frame<'_>, array: Array<'_>) -> Estimate {
        census::of_blocks::<_, 2, { census::BLOCKS_AT_ONCE * 64 }>(crate::simd::Portable, array, counters::occupied)
            .estimate(COUNTERS, plan)
    }
}
