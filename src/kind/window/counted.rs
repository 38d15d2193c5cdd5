//! The window of the last `entries` adds. It has four generations.
//!
//! Adds earn the credit that moves the hand: a lap for each third of the window. A group's cleared block becomes its
//! current one at once. So no add clears more than a few blocks, and the rate is the same at all times.

use core::ffi::CStr;

use libm::{expm1, log1p};

use super::groups::{self, Groups, LAP_SHIFT, cells, lap_of};
use super::model::{ADDS_PER_LAP, FEWEST_GROUPS, LAP_CREDIT};
use crate::Plan;
use crate::array::{Array, Stores, Vector};
use crate::hash::Hash;
use crate::kind::textbook::power;
use crate::kind::{Estimate, Layout, Parts, Probe};
use crate::simd::{Isa, Lanes, VECTOR_BYTES};

/// The control word that starts the second cache line, so that readers of the hand do not see it change.
const CREDIT: usize = 8;
const GROUP_BYTES: usize = 4 * VECTOR_BYTES;

pub struct Counted;

impl Layout for Counted {
    const NAME: &CStr = c"window";

    type Probe<'a, S: Copy> = Window<'a, S>;

    fn fits(plan: &Plan) -> bool {
        groups::fits(plan)
    }

    #[inline(always)]
    fn probe<S: Copy>(Parts { plan, array, .. }: Parts<'_, S>) -> Option<Window<'_, S>> {
        Some(Window { groups: Groups::new(array)?, entries: plan.entries })
    }

    /// A renewed key moves to another block of its group, and the hand may clear the old one while a copy is between
    /// the two. So each group is read until it is the same twice. The credit seldom holds still, and need not.
    fn mend_copy(source: Array<'_>, offset: usize, copy: &mut [u8]) {
        let groups = source.parts::<GROUP_BYTES>().zip(copy.as_chunks_mut::<GROUP_BYTES>().0);
        for (group, copy) in groups.skip((offset == 0).into()) {
            let mut again = [0; GROUP_BYTES];
            while group.copy_to(&mut again) != copy {
                *copy = again;
            }
        }
    }

    #[cold]
    fn estimate(parts: Parts<'_>) -> Estimate {
        let (one, rounds) = (groups::estimate::<1>(parts, 0, 8), Self::rounds(parts.plan) as u8);
        let any_of_four = -expm1(4.0 * log1p(-one.error.min(1.0 - f64::EPSILON)));
        Estimate { fill: one.fill, keys: one.keys / f64::from(rounds), error: power(any_of_four, rounds) }
    }

    fn is_overfull(_: Parts<'_>, _: &Estimate) -> bool {
        false
    }
}

#[derive(Clone, Copy)]
pub struct Window<'a, S> {
    groups: Groups<'a, S, 4>,
    entries: u64,
}

impl<'a, S: Copy> Window<'a, S> {
    /// The number of the current generation in the group of `word`.
    #[inline(always)]
    fn generation(self, hand: u64, word: u64) -> u16 {
        let is_passed = (self.groups.all.index_of(word) as u64) < hand % (1 << LAP_SHIFT);
        lap_of(hand).wrapping_add(is_passed.into())
    }

    #[inline(always)]
    fn current_block(self, hand: u64, word: u64) -> Vector<'a, S> {
        self.groups.all.pick(word).vector(self.generation(hand, word).into())
    }

    /// Whether any of the four blocks has this round of a key.
    #[inline(always)]
    fn passes(self, isa: impl Isa, word: u64) -> bool {
        let mut passes = false;
        for generation in 0..4 {
            passes |= self.groups.has(isa, word, generation);
        }
        passes
    }
}

impl<S: Stores> Window<'_, S> {
    /// Whether the blocks that were current for a key at `hand` still are.
    #[inline(always)]
    fn is_current(self, hand: u64, rounds: u32, hash: Hash) -> bool {
        S::fence();
        let now = self.groups.hand();
        now == hand
            || (0..rounds)
                .all(|round| self.generation(now, hash.word(round)) == self.generation(hand, hash.word(round)))
    }

    #[inline(always)]
    fn earn_credit(self, hand: u64) {
        let (earned, step_cost) =
            (self.groups.all.count() as u64 * LAP_CREDIT, self.entries.saturating_mul(ADDS_PER_LAP).max(1));
        let total = |credit: u64| credit.min(step_cost).saturating_add(earned);
        let before = self.groups.control.change_word(CREDIT, |credit| {
            if total(credit) < step_cost { total(credit) } else { total(credit) % step_cost }
        });
        if total(before) >= step_cost {
            self.move_hand(hand, total(before) / step_cost);
        }
    }

    /// Keys that are added while a step is owed lose that much of their time. A lap allows for a twelfth of its
    /// steps, so an add gives up its own once others have moved the hand further than that since `earlier`.
    #[inline(never)]
    fn move_hand(self, earlier: u64, steps: u64) {
        let (groups, mut done) = (self.groups.all.count() as u64, 0);
        while done < steps {
            let now = self.groups.hand();
            let laps = u64::from(lap_of(now).wrapping_sub(lap_of(earlier)));
            let moved = (laps * groups + now % (1 << LAP_SHIFT)).wrapping_sub(earlier % (1 << LAP_SHIFT));
            if S::ATOMIC && moved > done + groups / FEWEST_GROUPS {
                return;
            }
            done += u64::from(self.groups.step(now, 1));
        }
    }
}

impl<S: Copy> Probe<S> for Window<'_, S> {
    const IS_LONG: bool = true;

    #[inline(always)]
    fn prefetch(self, _: u32, hash: Hash, depth: u32) {
        self.groups.prefetch(hash, depth);
    }

    /// A key that is renewed moves to another block, and the hand may clear the old one while a slow
    /// reader is between the two. So "absent" counts only if the hand has not moved.
    ///
    /// A present key needs all its rounds, and so does the add that an absent one usually gets. So
    /// all are fetched at once, and a check with its add waits for memory once and not twice.
    #[inline(always)]
    fn contains(self, isa: impl Isa, rounds: u32, hash: Hash) -> bool {
        if rounds > 1 {
            self.prefetch(rounds, hash, rounds);
        }
        loop {
            let hand = self.groups.hand();
            let mut present = true;
            for round in 0..rounds {
                present = present && self.passes(isa, hash.word(round));
            }
            if present || self.groups.hand() == hand {
                return present;
            }
        }
    }

    /// As in a blocked filter, the first round that is missing is written last, and decides. Later rounds
    /// in its group are written with it, or they could complete it early.
    ///
    /// If the hand has passed one of its groups meanwhile, the add writes again, so that a pause costs its key no time.
    #[inline(always)]
    fn insert(self, isa: impl Isa, rounds: u32, hash: Hash) -> bool
    where
        S: Stores,
    {
        let (mut is_new, mut renewed) = (false, false);
        let hand = loop {
            let hand = self.groups.hand();
            let mut deciding: Option<(Vector<'_, S>, _, _)> = None;
            for round in 0..rounds {
                let word = hash.word(round);
                let (block, cells) = (self.current_block(hand, word), cells(isa, word));
                let seen = block.load(isa);
                match &mut deciding {
                    Some((first, _, wanted)) if *first == block => *wanted = cells.or(*wanted),
                    None if !self.passes(isa, word) => deciding = Some((block, seen, cells)),
                    _ => renewed |= !cells.without(seen).is_zero() && block.set_bits(isa, seen, cells),
                }
            }
            if let Some((block, seen, wanted)) = deciding {
                is_new |=
                    block.set_bits(isa, seen, wanted) || !self.groups.is_same_key(isa, rounds, block, seen.or(wanted));
            }
            if !S::ATOMIC || self.is_current(hand, rounds, hash) {
                break hand;
            }
        };
        if renewed || is_new {
            self.earn_credit(hand);
        }
        !is_new
    }
}
