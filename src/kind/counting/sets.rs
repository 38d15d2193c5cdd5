//! Merge and intersection. Equal keys may lie in different places, so both go key by key.

use super::Counting;
use super::counts::{add, count, place, trim};
use super::line::Side;
use super::table::{Table, with_tables};
use crate::array::{Atomic, Frame, ReadOnly};
use crate::error::impossible;
use crate::kind::{Layout, Parts, SetOperation};
use crate::simd::Portable;

pub fn combine(how: SetOperation, ours: Parts<'_, Atomic>, theirs: Parts<'_>) {
    let (Some(our_cells), Some(their_cells)) = (Counting::probe(ours), Counting::probe(theirs)) else {
        return impossible(());
    };
    with_tables!(our_cells, Counting::rounds(ours.plan), |table| match how {
        SetOperation::Merge => loop {
            let epoch = theirs.frame.epoch();
            merge(table, table.of(their_cells));
            // A source with anonymous adds is copied first, so this is rare. Counts too high lose no key.
            if theirs.frame.epoch() == epoch {
                break;
            }
        },
        SetOperation::Intersect => intersect(table, table.of(their_cells), [ours.frame, theirs.frame]),
    });
}

pub fn has_anonymous_adds(parts: Parts<'_>) -> bool {
    let (Some(cells), mut any) = (Counting::probe(parts), false) else { return impossible(true) };
    with_tables!(cells, Counting::rounds(parts.plan), |table| any |= anonymous_lines(table).next().is_some());
    any
}

/// The index and the count of each right line that has anonymous adds.
fn anonymous_lines<const WIDTH: usize>(table: Table<'_, impl Copy, WIDTH>) -> impl Iterator<Item = (usize, u32)> {
    let counts = (0..table.lines()).map(move |index| table.line(Side::Right, index).overflow(Portable).anonymous());
    counts.enumerate().filter(|&(_, count)| count > 0)
}

/// Shows `visit` the side, line, fingerprint and count of each slot and cell in use, in the order of a reader.
/// The lines of `visited` are fetched a line's worth at a time.
#[cold]
fn for_each_key<const WIDTH: usize>(
    table: Table<'_, ReadOnly, WIDTH>,
    visited: Table<'_, ReadOnly, WIDTH>,
    visit: &dyn Fn(Side, usize, u64, u64),
) {
    table.spilled().for_each(|(index, fingerprint, count)| visit(Side::Right, index, fingerprint, count));
    for side in [Side::Left, Side::Right] {
        for index in 0..table.lines() {
            let seen = table.line(side, index).read(Portable);
            seen.entries(side).for_each(|(fingerprint, _)| visited.home_from(side, index, fingerprint).prefetch());
            seen.entries(side).for_each(|(fingerprint, count)| visit(side, index, fingerprint, count.into()));
        }
    }
}

/// A cell keeps its side if it can. Picking the emptier line balances only keys in random order.
fn merge<const WIDTH: usize>(ours: Table<'_, Atomic, WIDTH>, theirs: Table<'_, ReadOnly, WIDTH>) {
    for_each_key(theirs, ours.of(ours.cells.read_only()), &|side, index, fingerprint, count| {
        add(&ours.home_from(side, index, fingerprint), count, Some(side));
    });
    anonymous_lines(theirs).for_each(|(index, count)| ours.line(Side::Right, index).add_anonymously(count.into()));
}

fn intersect<const WIDTH: usize>(
    ours: Table<'_, Atomic, WIDTH>,
    theirs: Table<'_, ReadOnly, WIDTH>,
    frames: [Frame<'_>; 2],
) {
    for_each_key(ours.of(ours.cells.read_only()), theirs, &|side, index, fingerprint, _| {
        trim(&ours.home_from(side, index, fingerprint), count(&theirs.home_from(side, index, fingerprint)).at_most());
    });
    if anonymous_lines(ours).next().is_some() {
        drop_anonymous_adds(ours, theirs, frames);
    }
}

/// Only a filter that has run out of room comes here. Anonymous adds would outlive the keys that an
/// intersection drops, and their lines would answer "maybe" for good.
///
/// ```text
/// mark each line that has anonymous adds
/// give each of their keys in a marked line its full count, in the room that the trim has made
/// advance the epoch
/// lower each count that is still untouched to theirs
/// ```
///
/// That moves counts backward, past readers. The line's turn tells a call on one key to look again, and the
/// frame's epoch tells a pass over the array. Nothing is held, so a kill or a second intersection does no harm.
fn drop_anonymous_adds<const WIDTH: usize>(
    ours: Table<'_, Atomic, WIDTH>,
    theirs: Table<'_, ReadOnly, WIDTH>,
    [our_frame, their_frame]: [Frame<'_>; 2],
) {
    // Each intersection advances the epoch twice, and its number is never 0, the turn of a line that none has met.
    let (number, their_epoch) = (our_frame.advance_epoch() % 127 + 1, their_frame.epoch());
    anonymous_lines(ours)
        .for_each(|(index, _)| ours.line(Side::Right, index).change_overflow(|old| old.marked(number)));
    for_each_key(theirs, ours.of(ours.cells.read_only()), &|side, index, fingerprint, _| {
        let home = ours.home_from(side, index, fingerprint);
        let (now, wanted) = (count(&home), count(&theirs.home_from(side, index, fingerprint)).known);
        let lacking = wanted.min(now.at_most()).saturating_sub(now.known);
        if lacking > 0 && place(&home, lacking, Some(side)).1 > 0 {
            // The key still needs the anonymous adds, and this counts as touching them.
            home.lines[1].add_anonymously(0);
        }
    });
    our_frame.advance_epoch();
    for (index, _) in anonymous_lines(ours) {
        let (line, limit) = (ours.line(Side::Right, index), theirs.line(Side::Right, index).overflow(Portable));
        let overflow = line.overflow(Portable);
        if overflow == overflow.marked(number) && their_frame.epoch() == their_epoch {
            line.replace_overflow(overflow, overflow.with_anonymous(overflow.anonymous().min(limit.anonymous())));
        }
    }
}
