//! Merge and intersection. Equal keys may lie in different cells, so both go cell by cell.

use super::home::{add_many, count, trim};
use super::line::{Side, UNTOUCHED, overflow_count};
use super::table::{Table, with_tables};
use crate::array::{Array, Atomic, Frame, Halves, ReadOnly};
use crate::error::impossible;
use crate::kind::SetOperation;
use crate::simd::Portable;

pub fn combine(how: SetOperation, rounds: u32, ours: Array<'_, Atomic>, theirs: Array<'_>, frames: [Frame<'_>; 2]) {
    let (Some(ours), Some(theirs)) = (Halves::new(ours), Halves::new(theirs)) else { return impossible(()) };
    with_tables!(ours, rounds, |table| match how {
        SetOperation::Merge => loop {
            let epoch = frames[1].epoch();
            merge(table, table.of(theirs));
            // Once more is rare, and counts too high lose no key.
            if frames[1].epoch() == epoch {
                break;
            }
        },
        SetOperation::Intersect => intersect(table, table.of(theirs), frames),
    });
}

/// Shows `visit` the side, line, fingerprint and count of each cell in use, in the order of addresses,
/// and `after` each right line's overflow. The lines of `visited` are fetched a line's worth at a time.
#[cold]
fn for_each_cell<const WIDTH: usize>(
    table: Table<'_, ReadOnly, WIDTH>,
    visited: Table<'_, ReadOnly, WIDTH>,
    visit: &dyn Fn(Side, usize, u64, u32),
    after: &dyn Fn(usize, u32),
) {
    for side in [Side::Left, Side::Right] {
        for index in 0..table.lines() {
            let seen = table.line(side, index).read(Portable);
            for is_fetched in [false, true] {
                for (fingerprint, count) in seen.entries(side) {
                    if is_fetched {
                        visit(side, index, fingerprint, count)
                    } else {
                        visited.home_from(side, index, fingerprint).prefetch()
                    }
                }
            }
            if let (Side::Right, overflow @ 1..) = (side, overflow_count(seen.overflow())) {
                after(index, overflow);
            }
        }
    }
}

/// A cell keeps its side if it can. Picking the emptier line balances only keys in random order.
fn merge<const WIDTH: usize>(ours: Table<'_, Atomic, WIDTH>, theirs: Table<'_, ReadOnly, WIDTH>) {
    let add_cell =
        |side, index, fingerprint, count| _ = add_many(&ours.home_from(side, index, fingerprint), count, Some(side));
    for_each_cell(theirs, ours.read_only(), &add_cell, &|index, overflow| {
        let line = ours.line(Side::Right, index);
        while !line.raise_overflow(line.overflow(Portable), overflow) {}
    });
}

fn intersect<const WIDTH: usize>(
    ours: Table<'_, Atomic, WIDTH>,
    theirs: Table<'_, ReadOnly, WIDTH>,
    frames: [Frame<'_>; 2],
) {
    for_each_cell(
        ours.read_only(),
        theirs,
        &|side, index, fingerprint, _| {
            let (in_cells, overflow) = count(&theirs.home_from(side, index, fingerprint));
            trim(&ours.home_from(side, index, fingerprint), in_cells.saturating_add(overflow));
        },
        &|_, _| {},
    );
    // A second intersection at the same time leaves this to the first.
    if let Some(claim) = frames[0].claim_epoch() {
        let their_epoch = frames[1].epoch();
        if give_cells_to_overflow(ours, theirs) {
            claim.advance();
            for index in 0..ours.lines() {
                let (line, limit) =
                    (ours.line(Side::Right, index), overflow_count(theirs.line(Side::Right, index).overflow(Portable)));
                let overflow = line.overflow(Portable);
                if overflow & UNTOUCHED != 0 {
                    let trusted = frames[1].epoch() == their_epoch;
                    line.replace_overflow(
                        overflow,
                        overflow_count(overflow).min(if trusted { limit } else { u32::MAX }),
                    );
                }
            }
        }
    }
}

/// An overflow count does not say whose adds it holds, so it would outlive the keys that an
/// intersection drops. Each of their keys that may be in it therefore gets cells. A count that is
/// still `UNTOUCHED` after that holds nothing more that they have in cells.
///
/// Counts thus move backward, past a pass over the whole array. The frame's epoch tells such a pass.
/// Returns whether there is any overflow.
fn give_cells_to_overflow<const WIDTH: usize>(
    ours: Table<'_, Atomic, WIDTH>,
    theirs: Table<'_, ReadOnly, WIDTH>,
) -> bool {
    let mut any = false;
    for line in (0..ours.lines()).map(|index| ours.line(Side::Right, index)) {
        let overflow = line.overflow(Portable);
        any |= overflow != 0 && line.replace_overflow(overflow, overflow | UNTOUCHED);
    }
    if any {
        for_each_cell(
            theirs,
            ours.read_only(),
            &|side, index, fingerprint, _| {
                let home = ours.home_from(side, index, fingerprint);
                if let (in_cells, overflow @ 1..) = count(&home) {
                    let (wanted, _) = count(&theirs.home_from(side, index, fingerprint));
                    add_many(&home, wanted.saturating_sub(in_cells).min(overflow), Some(side));
                }
            },
            &|_, _| {},
        );
    }
    any
}
