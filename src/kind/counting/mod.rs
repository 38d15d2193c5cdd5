//! The counting filter: the blocked filter's rounds, over four-bit counters.
//!
//! A block is one cache line: two vectors. A lane has sixteen counters, eight in each of them.
//! A counter that reaches 15 has lost count, so it stays there and never costs another key.

mod merge;

use core::ffi::CStr;

use super::blocked::SALTS;
use super::blocked::census::{self, BLOCKS_AT_ONCE, Census};
use super::blocked::model::{LANES, SplitBlocks};
use super::rounds::{self, Rounds};
use super::{Estimate, Layout, Probe, SetOperation};
use crate::array::{Array, Blocks, Stores, combine};
use crate::hash::{Hash, Hashes};
use crate::plan::{Model, Plan};
use crate::simd::{Isa, Lanes, Shifts, dispatch};

const FULL: u32 = 15;
const GEOMETRY: SplitBlocks = SplitBlocks { block_bits: 512, cells_per_lane: 16 };

pub struct Counting;

impl Layout for Counting {
    const NAME: &CStr = c"counting";
    const REMOVES: bool = true;

    type Probe<'a, S: Copy> = Blocks<'a, S, 2>;

    fn model() -> impl Model {
        GEOMETRY
    }

    #[inline(always)]
    fn fits(plan: &Plan) -> bool {
        GEOMETRY.fits(plan)
    }

    #[inline(always)]
    fn rounds(plan: &Plan) -> u32 {
        (plan.hashes / LANES).into()
    }

    #[inline(always)]
    fn probe<'a, S: Copy>(_: &Plan, array: Array<'a, S>) -> Option<Self::Probe<'a, S>> {
        Blocks::new(array)
    }

    fn combine(how: SetOperation, ours: Array<'_, impl Stores>, theirs: Array<'_>) {
        match how {
            SetOperation::Merge => combine(ours, theirs, merge::CappedSum),
            SetOperation::Intersect => combine(ours, theirs, merge::Minimum),
        }
    }

    fn estimate(plan: &Plan, array: Array<'_>) -> Estimate {
        take_census(array).estimate(GEOMETRY, plan)
    }
}

dispatch! {
    fn take_census(isa <= AVX512, array: Array<'_>) -> Census {
        census::of_blocks::<_, 2, { BLOCKS_AT_ONCE * 64 }>(isa, array, #[inline(always)] |[first, second]| {
            occupied(isa, first).or(occupied(isa, second).shl(isa.splat(1)))
        })
    }
}

/// The lowest bit of each counter that is above zero.
#[inline(always)]
fn occupied<I: Isa>(isa: I, counters: I::Lanes) -> I::Lanes {
    let halves = counters.or(counters.shr(isa.splat(2)));
    halves.or(halves.shr(isa.splat(1))).and(isa.splat(0x1111_1111))
}

/// A key's counters in one vector. Both fields are 0 in lanes whose counter is in the other vector.
#[derive(Clone, Copy)]
struct Counters<L> {
    ones: L,
    fields: L,
}

impl<L: Lanes> Counters<L> {
    /// ```text
    /// shift = 4 * cell, in the first vector; (4 * cell) ^ 32, in the second
    /// ones, fields = 1 << shift, 15 << shift   (0 from 32 on)
    /// ```
    #[inline(always)]
    fn of(isa: impl Isa<Lanes = L>, word: u64) -> [Self; 2] {
        let first = isa.splat(word as u32).mul(isa.lanes(SALTS)).shr(isa.splat(26)).and(isa.splat(60));
        let second = first.xor(isa.splat(32));
        let (one, full) = (isa.splat(1), isa.splat(FULL));
        [
            Self { ones: one.shl(first), fields: full.shl(first) },
            Self { ones: one.shl(second), fields: full.shl(second) },
        ]
    }

    /// `ones`, less those of counters that are full.
    #[inline(always)]
    fn movable(self, lanes: L) -> L {
        self.ones.without(lanes.and(self.fields).eq(self.fields))
    }
}

#[inline(always)]
fn all_above_zero<I: Isa>(isa: I, counters: [Counters<I::Lanes>; 2], block: [I::Lanes; 2]) -> bool {
    block[0].and(counters[0].fields).or(block[1].and(counters[1].fields)).eq(isa.splat(0)).is_zero()
}

impl<S: Copy> Rounds for Blocks<'_, S, 2> {
    #[inline(always)]
    fn passes(self, isa: impl Isa, word: u64) -> bool {
        let [first, second] = self.pick(word);
        isa.compactly(
            #[inline(always)]
            move || all_above_zero(isa, Counters::of(isa, word), [first.load(isa), second.load(isa)]),
        )
    }
}

impl<S: Copy> Probe<S> for Blocks<'_, S, 2> {
    #[inline(always)]
    fn prefetch(self, hash: Hash, round: u32) {
        self.pick(hash.word(round))[0].prefetch();
    }

    #[inline(always)]
    fn contains(self, isa: impl Isa, rounds: u32, hash: Hash) -> bool {
        rounds::contains(isa, self, rounds, hash)
    }

    #[inline(always)]
    fn contains_all(self, isa: impl Isa, rounds: u32, hashes: Hashes<'_>, answers: &mut [bool]) {
        rounds::contains_all(isa, self, rounds, hashes, answers);
    }

    #[inline(always)]
    fn insert(self, isa: impl Isa, rounds: u32, hash: Hash) -> bool
    where
        S: Stores,
    {
        let mut present = true;
        for round in 0..rounds {
            let ([first, second], counters) = (self.pick(hash.word(round)), Counters::of(isa, hash.word(round)));
            let seen = [first.load(isa), second.load(isa)];
            present &= all_above_zero(isa, counters, seen);
            first.update(
                isa,
                seen[0],
                #[inline(always)]
                |lanes| lanes.add(counters[0].movable(lanes)),
            );
            second.update(
                isa,
                seen[1],
                #[inline(always)]
                |lanes| lanes.add(counters[1].movable(lanes)),
            );
        }
        present
    }

    #[inline(always)]
    fn remove(self, isa: impl Isa, rounds: u32, hash: Hash) -> bool
    where
        S: Stores,
    {
        let present = self.contains(isa, rounds, hash);
        for round in 0..if present { rounds } else { 0 } {
            for (vector, counters) in self.pick(hash.word(round)).into_iter().zip(Counters::of(isa, hash.word(round))) {
                // A counter at 0 stays, or it would borrow from its neighbour.
                vector.update(
                    isa,
                    vector.load(isa),
                    #[inline(always)]
                    |lanes| lanes.sub(counters.movable(lanes).without(lanes.and(counters.fields).eq(isa.splat(0)))),
                );
            }
        }
        present
    }
}
