//! A key's count, over all the places that can hold a part of it.
//!
//! ```text
//! the places, in order:  spill tables, left line, right line, anonymous adds
//! add:     count up the key's cell, or take a first one; else go to a spill table; else take a further
//!          cell; else add anonymously
//! remove:  count down the first place that has any
//! ```
//!
//! Each write is one compare-and-swap. A reader must not slip between an add to one place and a removal
//! from another. It cannot, because readers and removals go in the same order, and a removal takes from a
//! later place only after it has seen all earlier ones empty. So whatever a reader has not found so far, less
//! the removals that are under way, still lies ahead of it. A save reads in that order too.

use super::home::Home;
use super::line::Side;
use super::overflow::{Overflow, STUCK};
use super::spill::Slot;
use crate::array::{Atomic, ReadOnly};
use crate::simd::{dispatch, set_bits};

#[derive(Clone, Copy)]
pub struct Count {
    /// The adds in cells and spill slots with the key's identity.
    pub known: u64,
    /// The anonymous adds of its line, of which any may be this key's.
    pub anonymous: u32,
}

impl Count {
    pub fn at_most(self) -> u64 {
        if self.anonymous == STUCK { u64::MAX } else { self.known + u64::from(self.anonymous) }
    }
}

/// What one look at all places has found.
struct Look<'a, S> {
    first_slot: Option<Slot<'a, S>>,
    /// The side, the offset and the value of the key's first cell.
    first_cell: (usize, usize, u64),
    overflow: Overflow,
    count: Count,
}

impl<'a, S: Copy, const WIDTH: usize> Home<'a, S, WIDTH> {
    #[inline(always)]
    fn look_in_spill(&self) -> (Option<Slot<'a, S>>, u64) {
        self.table.spill().look(self.table.number_of(self.lines[1]), self.fingerprint)
    }
}

dispatch! {
    /// Looks again if the line was flagged meanwhile, or an intersection has met its anonymous adds.
    fn look['a, S: Copy, const WIDTH: usize](isa <= VECTOR, home: &Home<'a, S, WIDTH>) -> Look<'a, S> {
        loop {
            let before = home.lines[1].overflow(isa);
            let (first_slot, mut known) = if before.is_flagged() { home.look_in_spill() } else { (None, 0) };
            let ((seen, cells), mut first_cell) = (home.read(isa), None);
            for side in 0..2 {
                for offset in set_bits(cells[side]) {
                    let cell = seen[side].cell(offset);
                    known += cell % Home::<S, WIDTH>::FULL + 1;
                    first_cell.get_or_insert((side, offset, cell));
                }
            }
            let overflow = seen[1].overflow();
            if overflow.turn() == before.turn() {
                let count = Count { known, anonymous: before.anonymous().max(overflow.anonymous()) };
                return Look { first_slot, first_cell: first_cell.unwrap_or_default(), overflow, count };
            }
        }
    }
}

impl<'a, const WIDTH: usize> Home<'a, Atomic, WIDTH> {
    /// Takes up to `count` from the first slot or cell of a look. Returns false if that has changed.
    #[inline(always)]
    fn lower_first(&self, look: &Look<'a, Atomic>, count: u64) -> bool {
        if let Some(slot) = &look.first_slot {
            return self.table.spill().lower(slot, count);
        }
        let (side, offset, cell) = look.first_cell;
        self.lines[side % 2].replace(offset, cell, if cell % Self::FULL < count { 0 } else { cell - count })
    }

    /// Returns how many of `count` adds found room in a spill table.
    #[inline(never)]
    fn spill(&self, count: u64) -> u64 {
        let flag = || self.lines[1].change_overflow(Overflow::flagged);
        self.table.spill().add(self.table.number_of(self.lines[1]), self.fingerprint, count, &flag)
    }
}

dispatch! {
    /// A bit for each of the key's cells, in its left and its right line.
    pub fn cells_of[const WIDTH: usize](isa <= VECTOR, home: &Home<'_, ReadOnly, WIDTH>) -> [u64; 2] {
        home.read(isa).1
    }
}

#[inline(never)]
pub fn count<const WIDTH: usize>(home: &Home<'_, impl Copy, WIDTH>) -> Count {
    look(home).count
}

/// Adds a key `count` times, and returns whether it seemed present.
#[inline(never)]
pub fn add<const WIDTH: usize>(home: &Home<'_, Atomic, WIDTH>, count: u64, preferred: Option<Side>) -> bool {
    let (present, unplaced) = place(home, count, preferred);
    if unplaced > 0 {
        home.lines[1].add_anonymously(unplaced);
    }
    present
}

dispatch! {
    /// Like [`add`], but never anonymously. Also returns how many adds found no room.
    pub fn place[const WIDTH: usize](isa <= VECTOR, home: &Home<'_, Atomic, WIDTH>, adds: u64, preferred: Option<Side>) -> (bool, u64) {
        let (full, mut present, mut unplaced, mut has_tried_spill) = (Home::<Atomic, WIDTH>::FULL, None, adds, false);
        'look: while unplaced > 0 {
            let (seen, cells) = home.read(isa);
            let has_cell = cells != [0, 0];
            present.get_or_insert_with(|| has_cell || seen[1].overflow().0 != 0 && count(home).at_most() > 0);
            for side in 0..2 {
                for offset in set_bits(cells[side]) {
                    let cell = seen[side].cell(offset);
                    if let some @ 1.. = unplaced.min(!cell % full) {
                        unplaced -= some * u64::from(home.lines[side].replace(offset, cell, cell + some));
                        continue 'look;
                    }
                }
            }
            // A second cell takes the room of another key, so the spill tables come first.
            let some = unplaced.min(full);
            match (!has_cell || has_tried_spill).then(#[inline(always)] || home.take_free_cell(isa, seen, some, preferred)).flatten() {
                Some(taken) => unplaced -= some * u64::from(taken),
                None if has_tried_spill => break,
                None => (unplaced, has_tried_spill) = (unplaced - home.spill(unplaced), true),
            }
        }
        (present == Some(true), unplaced)
    }
}

/// Returns whether there was an add to take back.
#[inline(never)]
pub fn remove<const WIDTH: usize>(home: &Home<'_, Atomic, WIDTH>) -> bool {
    loop {
        let look = look(home);
        let done = match (look.count.known, look.overflow.anonymous()) {
            (0, 0) => return false,
            (0, STUCK) => true,
            (0, adds) => home.lines[1].replace_overflow(look.overflow, look.overflow.with_anonymous(adds - 1)),
            _ => home.lower_first(&look, 1),
        };
        if done {
            return true;
        }
    }
}

/// Lowers the known count to at most `limit`.
pub fn trim<const WIDTH: usize>(home: &Home<'_, Atomic, WIDTH>, limit: u64) {
    loop {
        let look = look(home);
        match look.count.known.saturating_sub(limit) {
            0 => return,
            excess => home.lower_first(&look, excess),
        };
    }
}
