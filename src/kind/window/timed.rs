//! The window by the clock. Time is cut into periods of one span, and each has a generation. A key may be present if
//! the current generation has all its rounds, or the one before has.
//!
//! A new period sets the goal for the hand one lap ahead, or two after a gap. Every caller who gives that time then
//! helps the hand to get there. The cleared generation becomes the current one when the lap is complete.

use core::ffi::CStr;

use super::groups::{self, Groups, LAP_SHIFT, cells, lap_of};
use crate::Plan;
use crate::array::{Atomic, Frame, Stores};
use crate::error::impossible;
use crate::hash::Hash;
use crate::kind::layout::exceeds;
use crate::kind::{Estimate, Layout, Parts, Probe, blocked};
use crate::simd::{Isa, Portable};

/// The control words after the hand. The goal is `the lap to reach << LAP_SHIFT | its period's tag`.
const GOAL: usize = 1;
/// The latest period that anybody has given.
const LATEST: usize = 2;
/// The end of the latest period whose lap is complete. An earlier time changes nothing.
const SETTLED_UNTIL: usize = 3;
/// A period's tag is 1 more than its number modulo this prime, and 0 stands for no time yet. With a power of
/// two, a round gap would go unnoticed.
const TAGS: u64 = (1 << LAP_SHIFT) - 59;
const GROUPS_PER_STEP: usize = 64;

pub struct Timed;

impl Layout for Timed {
    const NAME: &CStr = c"timed window";

    type Probe<'a, S: Copy> = Groups<'a, S, 2>;

    fn fits(plan: &Plan) -> bool {
        groups::fits(plan)
    }

    #[inline(always)]
    fn probe<S: Copy>(parts: Parts<'_, S>) -> Option<Groups<'_, S, 2>> {
        Groups::new(parts.array)
    }

    /// The time stays, and with it the hand and the parity bits.
    fn reset(parts: Parts<'_, Atomic>) {
        let Some(Groups { all, .. }) = Self::probe(parts) else { return impossible(()) };
        for (group, word) in (0..all.count()).flat_map(|index| (0..8).map(move |word| (all.get(index), word))) {
            group.change_word(word, |old| old & 1 << 63);
        }
    }

    #[cold]
    fn estimate(parts: Parts<'_>) -> Estimate {
        let [one, other] = generations(parts);
        let error = one.error + other.error * (1.0 - one.error);
        Estimate { fill: one.fill.midpoint(other.fill), keys: one.keys + other.keys, error }
    }

    fn is_overfull(parts: Parts<'_>, _: &Estimate) -> bool {
        generations(parts).iter().any(|generation| exceeds(generation.keys, parts.plan.entries))
    }
}

fn generations(parts: Parts<'_>) -> [Estimate; 2] {
    [0, 1].map(|block| groups::estimate::<2>(parts, block, parts.plan.hashes))
}

/// The frame must be writable. Each write leaves a state from which any other caller can go on.
#[inline(always)]
pub fn advance_to(parts: Parts<'_, Atomic>, now: u64) {
    match Timed::probe(parts) {
        Some(groups) if now >= groups.control.word(SETTLED_UNTIL) => {
            start_period(parts.plan.span, parts.frame, groups, now)
        }
        _ => {}
    }
}

#[cold]
fn start_period(span: u64, frame: Frame<'_>, groups: Groups<'_, Atomic, 2>, now: u64) {
    let (control, period) = (groups.control, now.checked_div(span).unwrap_or_else(|| impossible(0)));
    control.change_word(LATEST, |latest| latest.max(period));
    loop {
        let (hand, goal, tag) = (groups.hand(), control.word(GOAL), control.word(LATEST) % TAGS + 1);
        let goal_tag = goal % (1 << LAP_SHIFT);
        // Only the low bits of the laps count, so that a damaged file costs at most three.
        if lap_of(goal) % 4 != lap_of(hand) % 4 {
            // A copy that is under way could miss a key that moves to the other generation.
            frame.advance_epoch();
            groups.step(hand, GROUPS_PER_STEP);
        } else if groups.hand() != hand {
            // The hand was read before the goal, and has moved since.
        } else if goal_tag == tag {
            break;
        } else {
            let laps = if goal_tag == 0 { 0 } else { ((tag + TAGS - goal_tag % TAGS) % TAGS).min(2) as u16 };
            control.replace::<8>(8 * GOAL, goal, u64::from(lap_of(hand).wrapping_add(laps)) << LAP_SHIFT | tag);
        }
    }
    control.change_word(SETTLED_UNTIL, |until| until.max(period.saturating_add(1).saturating_mul(span)));
}

impl<S: Copy> Groups<'_, S, 2> {
    #[inline(always)]
    fn has_all(self, isa: impl Isa, rounds: u32, hash: Hash, generation: u16) -> bool {
        let mut all = true;
        for round in 0..rounds {
            all &= self.has(isa, hash.word(round), generation);
        }
        all
    }
}

impl<S: Copy> Probe<S> for Groups<'_, S, 2> {
    const IS_LONG_WITHOUT_VECTORS: bool = true;

    #[inline(always)]
    fn prefetch(self, _: u32, hash: Hash, depth: u32) {
        Groups::prefetch(self, hash, depth);
    }

    /// A key that is renewed moves to the other generation, and a new period may clear the old one while a slow
    /// reader is between the two. So an answer counts only if the goal has not moved.
    #[inline(always)]
    fn contains(self, isa: impl Isa, rounds: u32, hash: Hash) -> bool {
        let (goal, mut passes) = (self.control.word(GOAL), [true; 2]);
        for round in 0..rounds {
            let word = hash.word(round);
            passes = [passes[0] & self.has(isa, word, 0), passes[1] & self.has(isa, word, 1)];
        }
        if self.control.word(GOAL) == goal { passes[0] | passes[1] } else { contains_again(self, rounds, hash) }
    }

    /// If a new period has begun meanwhile, the add writes again, so that a pause costs its key no time.
    #[inline(always)]
    fn insert(self, isa: impl Isa, rounds: u32, hash: Hash) -> bool
    where
        S: Stores,
    {
        let mut is_new = false;
        loop {
            let lap = lap_of(self.hand());
            let was_present = self.has_all(isa, rounds, hash, lap ^ 1);
            let is_in_current = blocked::insert(
                isa,
                rounds,
                #[inline(always)]
                |round| (self.all.pick(hash.word(round)).vector(lap.into()), cells(isa, hash.word(round))),
                #[inline(always)]
                |block, expected| self.is_same_key(isa, rounds, block, expected),
            );
            is_new |= !is_in_current & !was_present;
            S::fence();
            if lap_of(self.hand()) == lap {
                return !is_new;
            }
        }
    }
}

#[cold]
#[inline(never)]
fn contains_again<S: Copy>(groups: Groups<'_, S, 2>, rounds: u32, hash: Hash) -> bool {
    groups.contains(Portable, rounds, hash)
}
