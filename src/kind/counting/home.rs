//! A key's two lines, and the usual calls, which need nothing else. The others go on to [`counts`].

use core::hint::select_unpredictable;

use super::counts;
use super::line::{Line, Seen, Side, count_bits};
use super::table::Table;
use crate::array::{Atomic, Cells, ReadOnly, Stores};
use crate::hash::Hash;
use crate::simd::{Isa, Lanes};

/// The left and the right line of a key, and its fingerprint: a cell without the count.
#[derive(Clone, Copy)]
pub struct Home<'a, S, const WIDTH: usize> {
    pub table: Table<'a, S, WIDTH>,
    pub lines: [Line<'a, S, WIDTH>; 2],
    pub fingerprint: u64,
}

impl<S: Copy, const WIDTH: usize> Home<'_, S, WIDTH> {
    /// The highest count of a cell.
    pub const FULL: u64 = 1 << count_bits(WIDTH);

    /// It is never 0, which marks a free cell.
    #[inline(always)]
    pub fn fingerprint_of(word: u64) -> u64 {
        (word & u64::MAX >> (64 - 8 * WIDTH) & !(Self::FULL - 1)).max(Self::FULL)
    }

    #[inline(always)]
    pub fn prefetch(self) {
        self.lines.iter().for_each(|line| line.0.vector(0).prefetch());
    }

    /// Whether a cell has the fingerprint. An overflow word can pass for a cell, unless it is 0.
    #[inline(always)]
    fn is_in<I: Isa>(self, isa: I, [left, right]: [Seen<I::Lanes, WIDTH>; 2]) -> bool {
        if isa.is_portable() {
            return left.cells_with(isa, Side::Left, self.fingerprint)
                | right.cells_with(isa, Side::Right, self.fingerprint)
                != 0;
        }
        let mask = !(Self::FULL - 1);
        let ([a, b], [c, d]) = (left.compare(isa, mask, self.fingerprint), right.compare(isa, mask, self.fingerprint));
        !a.or(b).or(c.or(d)).is_zero()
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

impl<S: Stores, const WIDTH: usize> Home<'_, S, WIDTH> {
    /// Takes a cell in the emptier line, or in the `preferred` one while that has room to spare. Returns
    /// `None` if both lines are full, and false if another writer took the cell.
    #[inline(always)]
    pub fn take_free_cell<I: Isa>(
        self,
        isa: I,
        seen: [Seen<I::Lanes, WIDTH>; 2],
        count: u64,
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
        (free != 0).then(|| line.replace(free.trailing_zeros() as usize, 0, self.fingerprint + (count - 1)))
    }
}

impl<S: Copy, const WIDTH: usize> Table<'_, S, WIDTH> {
    #[inline(always)]
    pub fn contains(self, isa: impl Isa, hash: Hash) -> bool {
        let home = self.home_of(hash);
        let seen = [home.lines[0].read(isa), home.lines[1].read(isa)];
        if home.lines[1].has_overflowed() {
            return check_in_full::<WIDTH>(self.cells.read_only(), self.number, hash);
        }
        home.is_in(isa, seen)
    }
}

impl<S: Stores, const WIDTH: usize> Table<'_, S, WIDTH> {
    /// Returns whether the key seemed present. Only a new key that meets no other writer stays inline, and only with vectors.
    #[inline(always)]
    pub fn add(self, isa: impl Isa, hash: Hash) -> bool {
        let home = self.home_of(hash);
        let seen = [home.lines[0].read(isa), home.lines[1].read(isa)];
        if !isa.is_portable()
            && !home.lines[1].has_overflowed()
            && !home.is_in(isa, seen)
            && home.take_free_cell(isa, seen, 1, None) == Some(true)
        {
            return false;
        }
        add_in_full::<WIDTH>(self.cells.atomic(), self.number, hash)
    }

    /// Returns whether there was an add to take back. Only a key that was added once stays inline.
    #[inline(always)]
    pub fn remove(self, isa: impl Isa, hash: Hash) -> bool {
        let home = self.home_of(hash);
        let (_, [left, right]) = home.read(isa);
        let (line, ours) = (
            select_unpredictable(left != 0, home.lines[0], home.lines[1]),
            select_unpredictable(left != 0, left, right),
        );
        if !isa.is_portable()
            && ours != 0
            && !home.lines[1].has_overflowed()
            && line.replace(ours.trailing_zeros() as usize, home.fingerprint, 0)
        {
            return true;
        }
        remove_in_full::<WIDTH>(self.cells.atomic(), self.number, hash)
    }
}

// The arguments of these three travel in registers, so that the inline paths need no stack.

#[cold]
#[inline(never)]
fn check_in_full<const WIDTH: usize>(cells: Cells<'_, ReadOnly>, number: Option<u32>, hash: Hash) -> bool {
    let home = Table::<_, WIDTH>::new(cells, number).home_of(hash);
    // A key keeps its cell longest, so most hits need no spill table.
    counts::cells_of(&home) != [0, 0] || counts::count(&home).at_most() > 0
}

#[cold]
#[inline(never)]
fn add_in_full<const WIDTH: usize>(cells: Cells<'_, Atomic>, number: Option<u32>, hash: Hash) -> bool {
    counts::add(&Table::<_, WIDTH>::new(cells, number).home_of(hash), 1, None)
}

#[cold]
#[inline(never)]
fn remove_in_full<const WIDTH: usize>(cells: Cells<'_, Atomic>, number: Option<u32>, hash: Hash) -> bool {
    counts::remove(&Table::<_, WIDTH>::new(cells, number).home_of(hash))
}
