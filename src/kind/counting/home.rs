//! A key's cells, in its two lines.
//!
//! ```text
//! check:   any cell with the fingerprint, or an overflow count above 0
//! add:     count up a cell with the fingerprint that is not full; else take a free cell in the
//!          emptier line; else count up the overflow
//! remove:  count down the first cell with the fingerprint; else count down the overflow
//! ```
//!
//! Each write is one compare-and-swap, and no cell moves. A key's count may still span several
//! cells, and a reader must not slip between an add to one and a removal from another. It cannot,
//! because readers and removals both go in the order of addresses. A removal takes from a later
//! place only after it has seen all earlier ones empty. So whatever a reader has not found so far,
//! less the removals that are under way, still lies ahead of it. That holds for a save too.
//!
//! Only an intersection moves counts backward, out of the overflow: see [`sets`](super::sets).
//! For its sake the overflow is also read first.

use core::hint::select_unpredictable;

use super::line::{Line, STUCK, Seen, Side, count_bits, overflow_count};
use crate::array::{Atomic, Block, Stores};
use crate::simd::{Isa, Lanes, dispatch, set_bits};

/// The left and the right line of a key, and its fingerprint: a cell without the count.
#[derive(Clone, Copy)]
pub struct Home<'a, S, const WIDTH: usize> {
    pub lines: [Line<'a, S, WIDTH>; 2],
    pub fingerprint: u64,
}

impl<S: Copy, const WIDTH: usize> Home<'_, S, WIDTH> {
    /// The highest count of a cell.
    pub const FULL: u32 = 1 << count_bits(WIDTH);
    const COUNT_MASK: u64 = Self::FULL as u64 - 1;

    /// It is never 0, which marks a free cell.
    #[inline(always)]
    pub fn fingerprint_of(word: u64) -> u64 {
        (word & u64::MAX >> (64 - 8 * WIDTH) & !Self::COUNT_MASK).max(Self::FULL.into())
    }

    #[inline(always)]
    pub fn prefetch(self) {
        self.lines.iter().for_each(|line| line.0.vector(0).prefetch());
    }

    #[inline(always)]
    pub fn contains(self, isa: impl Isa) -> bool {
        let before = self.lines[1].0.vector(1).load_in_order(isa);
        let (left, right) = (self.lines[0].read(isa), self.lines[1].read(isa));
        !self.traces(isa, [left, right], before).is_zero()
    }

    /// 0 unless a cell has the fingerprint, or the overflow count is above 0 in `seen` or in `earlier`.
    /// That count can pass for a cell, but only if it is above 0 anyway.
    #[inline(always)]
    fn traces<I: Isa>(self, isa: I, [left, right]: [Seen<I::Lanes, WIDTH>; 2], earlier: I::Lanes) -> I::Lanes {
        let ([a, b], [c, d]) = (left.compare(isa, self.fingerprint), right.compare(isa, self.fingerprint));
        a.or(b).or(c.or(d)).or(earlier.or(right.0[1]).and(isa.lanes([0, 0, 0, 0, 0, 0, 0, !0])))
    }

    /// Both lines, and the cells in each that have the fingerprint.
    #[inline(always)]
    pub fn read<I: Isa>(self, isa: I) -> ([Seen<I::Lanes, WIDTH>; 2], [u64; 2]) {
        let (left, right) = (self.lines[0].read(isa), self.lines[1].read(isa));
        (
            [left, right],
            [left.cells_with(isa, Side::Left, self.fingerprint), right.cells_with(isa, Side::Right, self.fingerprint)],
        )
    }
}

impl<'a, S: Stores, const WIDTH: usize> Home<'a, S, WIDTH> {
    /// Returns whether the key seemed present. Only a new key that meets no other writer stays inline.
    #[inline(always)]
    pub fn add(self, isa: impl Isa) -> bool {
        let (left, right) = (self.lines[0].read(isa), self.lines[1].read(isa));
        if self.traces(isa, [left, right], right.0[1]).is_zero()
            && self.take_free_cell(isa, [left, right], 1, None) == Some(true)
        {
            return false;
        }
        add_once::<WIDTH>(self.lines[0].0.atomic(), self.lines[1].0.atomic(), self.fingerprint)
    }

    /// Returns whether there was an add to take back. Only a key that was added once stays inline.
    #[inline(always)]
    pub fn remove(self, isa: impl Isa) -> bool {
        let (_, [left, right]) = self.read(isa);
        let (line, ours) = (
            select_unpredictable(left != 0, self.lines[0], self.lines[1]),
            select_unpredictable(left != 0, left, right),
        );
        if ours != 0 && line.replace(ours.trailing_zeros() as usize, self.fingerprint, 0) {
            return true;
        }
        remove_once::<WIDTH>(self.lines[0].0.atomic(), self.lines[1].0.atomic(), self.fingerprint)
    }

    /// `None` if both lines are full, and false if another writer took the cell. It is in the emptier
    /// line, or in `preferred` while that has room to spare.
    #[inline(always)]
    fn take_free_cell<I: Isa>(
        self,
        isa: I,
        seen: [Seen<I::Lanes, WIDTH>; 2],
        count: u32,
        preferred: Option<Side>,
    ) -> Option<bool> {
        let free = [seen[0].free_cells(isa, Side::Left), seen[1].free_cells(isa, Side::Right)];
        let goes_left = match preferred {
            Some(side) if free[side as usize].count_ones() > 3 => side == Side::Left,
            _ => free[0].count_ones() >= free[1].count_ones(),
        };
        let (line, free) = (
            select_unpredictable(goes_left, self.lines[0], self.lines[1]),
            select_unpredictable(goes_left, free[0], free[1]),
        );
        (free != 0).then(|| line.replace(free.trailing_zeros() as usize, 0, self.fingerprint + u64::from(count - 1)))
    }
}

/// The parts of a [`Home`] travel in registers, so that the inline path needs no stack.
#[inline(never)]
fn add_once<const WIDTH: usize>(left: Block<'_, Atomic, 2>, right: Block<'_, Atomic, 2>, fingerprint: u64) -> bool {
    add_many::<WIDTH>(&Home { lines: [Line(left), Line(right)], fingerprint }, 1, None)
}

#[inline(never)]
fn remove_once<const WIDTH: usize>(left: Block<'_, Atomic, 2>, right: Block<'_, Atomic, 2>, fingerprint: u64) -> bool {
    remove::<WIDTH>(&Home { lines: [Line(left), Line(right)], fingerprint })
}

dispatch! {
    /// Adds a key `count` times, and returns whether it seemed present.
    pub fn add_many[const WIDTH: usize](isa <= VECTOR, home: &Home<'_, Atomic, WIDTH>, count: u32, preferred: Option<Side>) -> bool {
        let (mut present, mut left_to_add) = (None, count);
        'look: while left_to_add > 0 {
            let (seen, ours) = home.read(isa);
            present.get_or_insert((ours[0] | ours[1] | u64::from(seen[1].overflow())) != 0);
            for side in 0..2 {
                for offset in set_bits(ours[side]) {
                    let cell = seen[side].cell(offset);
                    let more = left_to_add.min((!cell & Home::<Atomic, WIDTH>::COUNT_MASK) as u32);
                    if more > 0 {
                        left_to_add -= more * u32::from(home.lines[side].replace(offset, cell, cell + u64::from(more)));
                        continue 'look;
                    }
                }
            }
            let some = left_to_add.min(Home::<Atomic, WIDTH>::FULL);
            left_to_add -= match home.take_free_cell(isa, seen, some, preferred) {
                Some(taken) => some * u32::from(taken),
                None => left_to_add * u32::from(home.lines[1].raise_overflow(seen[1].overflow(), left_to_add)),
            };
        }
        present == Some(true)
    }
}

dispatch! {
    fn remove[const WIDTH: usize](isa <= VECTOR, home: &Home<'_, Atomic, WIDTH>) -> bool {
        loop {
            let before = home.lines[1].overflow(isa);
            let (seen, ours) = home.read(isa);
            let done = match (ours[0] | ours[1], before & STUCK) {
                (0, 0) if seen[1].overflow() & STUCK == 0 => return false,
                (0, 0) => false,
                (0, STUCK) => true,
                (0, overflow) => home.lines[1].replace_overflow(before, overflow - 1),
                _ => lower_first(home, &seen, ours, 1),
            };
            if done {
                return true;
            }
        }
    }
}

dispatch! {
    /// Lowers the count in the cells to at most `limit`.
    pub fn trim[const WIDTH: usize](isa <= VECTOR, home: &Home<'_, Atomic, WIDTH>, limit: u32) {
        loop {
            let (seen, ours) = home.read(isa);
            match total(&seen, ours).saturating_sub(limit) {
                0 => return,
                excess => lower_first(home, &seen, ours, excess),
            };
        }
    }
}

dispatch! {
    /// The count in the cells, and the overflow count, of which some more may be this key's.
    pub fn count[const WIDTH: usize](isa <= VECTOR, home: &Home<'_, impl Copy, WIDTH>) -> (u32, u32) {
        let before = home.lines[1].overflow(isa);
        let (seen, ours) = home.read(isa);
        (total(&seen, ours), overflow_count(before).max(overflow_count(seen[1].overflow())))
    }
}

#[inline(always)]
fn total<L: Lanes, const WIDTH: usize>(seen: &[Seen<L, WIDTH>; 2], ours: [u64; 2]) -> u32 {
    let mut total = 0;
    for side in 0..2 {
        for offset in set_bits(ours[side]) {
            total += (seen[side].cell(offset) & Seen::<L, WIDTH>::COUNT_MASK) as u32 + 1;
        }
    }
    total
}

/// Takes up to `count` from the first of our cells. False if that has changed since it was seen.
#[inline(always)]
fn lower_first<L: Lanes, const WIDTH: usize>(
    home: &Home<'_, Atomic, WIDTH>,
    seen: &[Seen<L, WIDTH>; 2],
    ours: [u64; 2],
    count: u32,
) -> bool {
    let side = usize::from(ours[0] == 0);
    let offset = ours[side].trailing_zeros() as usize;
    let cell = seen[side].cell(offset);
    home.lines[side].replace(
        offset,
        cell,
        if cell & Seen::<L, WIDTH>::COUNT_MASK < count.into() { 0 } else { cell - u64::from(count) },
    )
}
