//! The keys and rate of a counting filter, from its cells.

use super::Counting;
use super::counts::{cells_of, count};
use super::home::Home;
use super::line::{Seen, Side, count_bits};
use super::table::{Table, with_tables};
use crate::array::ReadOnly;
use crate::error::impossible;
use crate::hash::collision_rate;
use crate::kind::textbook::draws_to_fill;
use crate::kind::{Estimate, Layout, Parts};
use crate::simd::{Isa, dispatch, set_bits};

dispatch! {
    pub fn of(isa <= VECTOR, parts: &Parts<'_>) -> Estimate {
        let (plan, mut all) = (parts.plan, Estimate { fill: 0.0, keys: 0.0, error: 1.0 });
        let Some(cells) = Counting::probe(*parts) else { return impossible(all) };
        with_tables!(cells, Counting::rounds(plan), |table| {
            let one = of_table(isa, table);
            all = Estimate { error: all.error * one.error, ..one }
        });
        Estimate { error: (all.error + collision_rate(all.keys, plan.hash_bits)).min(1.0), ..all }
    }
}

#[inline(always)]
fn of_table<I: Isa, const WIDTH: usize>(isa: I, table: Table<'_, ReadOnly, WIDTH>) -> Estimate {
    let full = Home::<ReadOnly, WIDTH>::FULL;
    let (mut cells, mut used, mut fingerprints, mut overflowed_lines, mut overflowed_keys) = (0, 0, 0_u64, 0_u64, 0.0);
    for side in [Side::Left, Side::Right] {
        let room = Seen::<I::Lanes, WIDTH>::all_cells(side).count_ones();
        for index in 0..table.lines() {
            let seen = table.line(side, index).read(isa);
            let (in_use, full_cells) = (room - seen.free_cells(isa, side).count_ones(), seen.full_cells(isa, side));
            let partial = in_use.saturating_sub(full_cells.count_ones());
            (cells, used) = (cells + u64::from(room), used + u64::from(in_use));
            fingerprints += u64::from(partial);
            // A key with no room in a spill table has several cells, and must count once.
            for offset in set_bits(full_cells) {
                let home = table.home_from(side, index, seen.cell(offset) & !(full - 1));
                let [left, right] = cells_of(&home);
                let last = if right != 0 { (Side::Right, right) } else { (Side::Left, left) };
                let is_last = (last.0, last.1.checked_ilog2()) == (side, Some(offset as u32));
                let has_others = left.count_ones() + right.count_ones() > 1;
                fingerprints += u64::from(is_last && (!has_others || count(&home).known.is_multiple_of(full)));
            }
            if let (Side::Right, anonymous @ 1..) = (side, seen.overflow().anonymous()) {
                // Among full cells, anonymous adds are more of the same keys.
                overflowed_keys += f64::from(anonymous) * f64::from(partial) / f64::from(room);
                overflowed_lines += 1;
            }
        }
    }
    for (index, fingerprint, _) in table.spilled() {
        fingerprints += u64::from(cells_of(&table.home_from(Side::Right, index, fingerprint)) == [0, 0]);
    }
    let possible = libm::ldexp(table.lines() as f64, (8 * WIDTH as u32 - count_bits(WIDTH)) as i32);
    let (matching, overflowed) = (fingerprints as f64 / possible, overflowed_lines as f64 / table.lines() as f64);
    Estimate {
        fill: used as f64 / cells as f64,
        keys: draws_to_fill(fingerprints as f64, possible) + overflowed_keys,
        error: overflowed + matching * (1.0 - overflowed),
    }
}
