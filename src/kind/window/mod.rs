//! The sliding window. Its array is a line for the hand, a line for the credit, and then groups of
//! four blocks: one of each generation. Each round of a key picks a group.
//!
//! The hand goes round the groups like a clock's. At each step it clears one group's oldest block,
//! which becomes that group's current one. So no add clears more than a few blocks, and the rate is
//! the same at all times. Adds earn the credit that moves the hand: a lap for each third of the window.
//!
//! Any thread finishes a step that another has begun, so none waits. The top bit of each 64-bit word
//! tells how often its block was cleared, modulo 2. That stops a late helper from clearing it again.

pub mod model;

use core::ffi::CStr;

use libm::{expm1, log1p};

use self::model::{ADDS_PER_LAP, CONTROL_BYTES, GROUP_BYTES, LAP_CREDIT};
use crate::Plan;
use crate::array::{Array, Block, Blocks, Stores};
use crate::error::impossible;
use crate::hash::Hash;
use crate::kind::blocked::{Blocked, GEOMETRY, census, mask};
use crate::kind::textbook::power;
use crate::kind::{Estimate, Layout, Parts, Probe};
use crate::simd::{Isa, Lanes, Portable, VECTOR_BYTES};

/// The words of the control lines.
const HAND: usize = 0;
const CREDIT: usize = 8;
/// The hand is `lap << LAP_SHIFT | the group that comes next`.
const LAP_SHIFT: u32 = 48;
const PARITY: [u32; 8] = [0, 1 << 31, 0, 1 << 31, 0, 1 << 31, 0, 1 << 31];

pub struct Window;

impl Layout for Window {
    const NAME: &CStr = c"window";

    type Probe<'a, S: Copy> = Groups<'a, S>;

    fn fits(plan: &Plan) -> bool {
        Blocked::fits(plan) && plan.bytes > CONTROL_BYTES && plan.bytes.is_multiple_of(GROUP_BYTES)
    }

    #[inline(always)]
    fn probe<S: Copy>(Parts { plan, array, .. }: Parts<'_, S>) -> Option<Groups<'_, S>> {
        Some(Groups {
            control: Blocks::new(array)?.pick(0),
            groups: Blocks::new(array.part(CONTROL_BYTES, usize::MAX))?,
            entries: plan.entries,
        })
    }

    #[cold]
    fn estimate(Parts { plan, array, .. }: Parts<'_>) -> Estimate {
        let (blocks, rounds) = (array.part(CONTROL_BYTES, usize::MAX), Self::rounds(plan) as u8);
        // The parity bits belong to no key. They count as clear for the fill, and as set for the rate.
        let [filled, passing] = [[0; 8], PARITY]
            .map(|parity| census_with(parity, blocks, &Plan { hashes: 8, ..plan.with_bytes(blocks.len()) }));
        let error = if filled.fill == 0.0 {
            0.0
        } else {
            power(-expm1(4.0 * log1p(-passing.error.min(1.0 - f64::EPSILON))), rounds)
        };
        Estimate { fill: filled.fill, keys: filled.keys * 256.0 / 252.0 / f64::from(rounds), error }
    }

    fn is_overfull(_: &Plan, _: &Estimate) -> bool {
        false
    }
}

#[inline(never)]
fn census_with(parity: [u32; 8], blocks: Array<'_>, plan: &Plan) -> Estimate {
    let cells = |[block]: [[u32; 8]; 1]| block.without(PARITY).or(parity);
    census::of_blocks::<_, 1, { census::BLOCKS_AT_ONCE * VECTOR_BYTES }>(Portable, blocks, cells)
        .estimate(GEOMETRY, plan)
}

#[derive(Clone, Copy)]
pub struct Groups<'a, S> {
    control: Block<'a, S, 4>,
    groups: Blocks<'a, S, 4>,
    entries: u64,
}

impl<S: Copy> Groups<'_, S> {
    /// The number of the current generation in the group of `word`. Its block is that number modulo 4.
    #[inline(always)]
    fn generation(self, hand: u64, word: u64) -> u16 {
        let is_passed = (self.groups.index_of(word) as u64) < hand % (1 << LAP_SHIFT);
        ((hand >> LAP_SHIFT) as u16).wrapping_add(is_passed.into())
    }

    #[inline(always)]
    fn cells<I: Isa>(isa: I, word: u64) -> I::Lanes {
        mask(isa, word).without(isa.lanes(PARITY))
    }

    /// Whether any of the four blocks has this round of the key.
    #[inline(always)]
    fn passes(self, isa: impl Isa, word: u64) -> bool {
        let (group, cells) = (self.groups.pick(word), Self::cells(isa, word));
        let mut passes = false;
        for generation in 0..4 {
            passes |= cells.without(group.vector(generation).load(isa)).is_zero();
        }
        passes
    }

    /// The word of the first round that does not pass.
    #[inline(always)]
    fn first_missing(self, isa: impl Isa, rounds: u32, hash: Hash) -> Option<u64> {
        for round in 0..rounds {
            if !self.passes(isa, hash.word(round)) {
                return Some(hash.word(round));
            }
        }
        None
    }
}

impl<S: Stores> Groups<'_, S> {
    /// Sets the cells in one block. Returns false if they were set already, or another writer has finished first.
    #[inline(always)]
    fn write<I: Isa>(self, isa: I, word: u64, cells: I::Lanes, generation: u16) -> bool {
        let block = self.groups.pick(word).vector(generation.into());
        let seen = block.load(isa);
        !cells.without(seen).is_zero() && block.set_bits(isa, seen, cells)
    }

    #[inline(always)]
    fn earn_credit(self) {
        let (earned, step_cost) =
            (self.groups.count() as u64 * LAP_CREDIT, self.entries.saturating_mul(ADDS_PER_LAP).max(1));
        let total = |credit: u64| credit.min(step_cost).saturating_add(earned);
        let before = self.control.change_word(CREDIT, |credit| {
            if total(credit) < step_cost { total(credit) } else { total(credit) % step_cost }
        });
        if total(before) >= step_cost {
            self.move_hand(total(before) / step_cost);
        }
    }

    /// Moves the hand a whole lap.
    pub fn advance(self) {
        self.move_hand(self.groups.count() as u64);
    }

    #[inline(never)]
    fn move_hand(self, mut steps: u64) {
        while steps > 0 {
            let hand = self.control.word(HAND);
            let (next_lap, index) = (((hand >> LAP_SHIFT) as u16).wrapping_add(1), (hand % (1 << LAP_SHIFT)) as usize);
            let (group, cleared) = (self.groups.get(index), u64::from(next_lap / 4 % 2) << 63);
            for word in (0..4).map(|word| usize::from(next_lap % 4) * 4 + word) {
                loop {
                    let old = group.word(word);
                    if old & 1 << 63 == cleared
                        || self.control.word(HAND) != hand
                        || group.replace::<8>(8 * word, old, cleared)
                    {
                        break;
                    }
                }
            }
            let moved = if index + 1 < self.groups.count() { hand + 1 } else { u64::from(next_lap) << LAP_SHIFT };
            steps -= u64::from(self.control.replace::<8>(8 * HAND, hand, moved));
        }
    }
}

impl<S: Copy> Probe<S> for Groups<'_, S> {
    const IS_LONG: bool = true;

    #[inline(always)]
    fn prefetch(self, _: u32, hash: Hash, depth: u32) {
        for group in (0..depth).map(|round| self.groups.pick(hash.word(round))) {
            group.vector(0).prefetch();
            group.vector(2).prefetch();
        }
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
            let hand = self.control.word(HAND);
            let present = self.first_missing(isa, rounds, hash).is_none();
            if present || self.control.word(HAND) == hand {
                return present;
            }
        }
    }

    /// As in a blocked filter, the first round that is missing is written last, and decides. Other rounds
    /// in its group are written with it, or they could complete it early.
    #[inline(always)]
    fn insert(self, isa: impl Isa, rounds: u32, hash: Hash) -> bool
    where
        S: Stores,
    {
        let (hand, mut renewed) = (self.control.word(HAND), false);
        let (deciding, mut wanted) = (self.first_missing(isa, rounds, hash), isa.splat(0));
        for round in 0..rounds {
            let (word, cells) = (hash.word(round), Self::cells(isa, hash.word(round)));
            if deciding.is_some_and(|deciding| self.groups.index_of(deciding) == self.groups.index_of(word)) {
                wanted = wanted.or(cells);
            } else {
                renewed |= self.write(isa, word, cells, self.generation(hand, word));
            }
        }
        let mut present = true;
        if let Some(word) = deciding {
            // The hand may pass the group meanwhile. The key is new only in a block that is still current.
            let mut generation = self.generation(hand, word);
            while present && self.write(isa, word, wanted, generation) {
                S::fence();
                let now = self.generation(self.control.word(HAND), word);
                (present, generation) = (now != generation, now);
            }
        }
        if renewed || !present {
            self.earn_credit();
        }
        present
    }
}

/// Ages a window by one lap.
pub fn advance(parts: Parts<'_, impl Stores>) {
    Window::probe(parts).map_or_else(|| impossible(()), Groups::advance);
}
