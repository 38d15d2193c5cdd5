//! The keys and rate of a counting filter, from its cells.

use super::Counting;
use super::home::{Home, count};
use super::line::{Seen, Side, UNTOUCHED, count_bits};
use super::table::{Table, with_tables};
use crate::Plan;
use crate::array::{Array, Halves, ReadOnly};
use crate::error::impossible;
use crate::hash::collision_rate;
use crate::kind::textbook::draws_to_fill;
use crate::kind::{Estimate, Layout};
use crate::simd::{Isa, dispatch, set_bits};

dispatch! {
    pub fn of(isa <= VECTOR, plan: &Plan, array: Array<'_>) -> Estimate {
        let mut all = Estimate { fill: 0.0, keys: 0.0, error: 1.0 };
        let Some(lines) = Halves::new(array) else { return impossible(all) };
        with_tables!(lines, Counting::rounds(plan), |table| {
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
            // A key has one cell that is not full, or else its first full one stands for it.
            fingerprints += u64::from(partial);
            for offset in set_bits(full_cells) {
                let home = table.home_from(side, index, seen.cell(offset) & !u64::from(full - 1));
                let ([left, right], only_full) = (home.read(isa).1, count(&home).0.is_multiple_of(full));
                let first = if left != 0 { (Side::Left, left) } else { (Side::Right, right) };
                fingerprints += u64::from(only_full && (first.0, first.1.trailing_zeros() as usize) == (side, offset));
            }
            if let (Side::Right, overflow @ 1..) = (side, seen.overflow() & !UNTOUCHED) {
                // Among full cells, an overflow is more of the same keys.
                overflowed_keys += f64::from(overflow) * f64::from(partial) / f64::from(room);
                overflowed_lines += 1;
            }
        }
    }
    let possible = libm::ldexp(table.lines() as f64, (8 * WIDTH as u32 - count_bits(WIDTH)) as i32);
    let (matching, overflowed) = (fingerprints as f64 / possible, overflowed_lines as f64 / table.lines() as f64);
    Estimate {
        fill: used as f64 / cells as f64,
        keys: draws_to_fill(fingerprints as f64, possible) + overflowed_keys,
        error: overflowed + matching * (1.0 - overflowed),
    }
}
