//! Inverts a kind's rate: the size for an error, the capacity of a size, and the best hashes.

use std::f64::consts::LN_2;

use super::blocks::{self, AIMED_DEVIATIONS, LANES, LEAST_DEVIATIONS, Layout, MOST_ROUNDS};
use super::classic::{LibbloomSize, Spread};
use crate::Error;

/// 128 TiB: all that a 48-bit address space leaves a process.
pub const MOST_BITS: u64 = 1 << 50;
/// A classic plan may miss its error by this factor, as libbloom's own sizes do at 0.1.
const CLASSIC_TOLERANCE: f64 = 1.05;
/// Past this factor, enlarging a classic filter is no kindness: a blocked one needs about 1.2.
const CLASSIC_MOST_GROWTH: u64 = 16;
/// Each round costs a cache line, so rounds are saved up to this many times the textbook's cells.
const CELL_BUDGET: f64 = 1.24;
/// A small filter gives up some of its allowance for unlucky keys, if that brings it within this factor.
const LEAN_CELLS: f64 = 1.12;

/// The maths of one kind: classic if it has no layout of blocks.
#[derive(Clone, Copy)]
pub struct Model(pub Option<Layout>);

impl Model {
    pub fn rate(self, entries: u64, bits: u64, hashes: u8) -> f64 {
        match self.0 {
            Some(layout) => layout.rate_bound(entries, bits / self.unit(), hashes / LANES, AIMED_DEVIATIONS),
            None => Spread::new(bits, hashes).expected_rate(entries),
        }
    }

    /// Sizes are multiples of this many bits.
    pub fn unit(self) -> u64 {
        self.0.map_or(1, |layout| layout.block_bits).max(1)
    }

    fn cells_per_unit(self) -> f64 {
        self.0.map_or(1.0, Layout::cells_per_block)
    }

    fn cells_in(self, bits: u64) -> f64 {
        (bits / self.unit()) as f64 * self.cells_per_unit()
    }

    /// Whether a size is good enough. That asks a little less than what sizing aims for.
    pub fn keeps(self, error: f64, entries: u64, bits: u64, hashes: u8) -> bool {
        match self.0 {
            Some(layout) => layout.rate_bound(entries, bits / self.unit(), hashes / LANES, LEAST_DEVIATIONS) <= error,
            None => self.rate(entries, bits, hashes) <= error * CLASSIC_TOLERANCE,
        }
    }

    pub fn most_entries(self) -> u64 {
        if self.0.is_some() { MOST_BITS } else { u32::MAX.into() }
    }

    pub fn checked_hashes(self, hashes: u32) -> Result<u8, Error> {
        let fits = |&hashes: &u8| hashes > 0 && (self.0.is_none() || hashes.is_multiple_of(LANES));
        u8::try_from(hashes).ok().filter(fits).ok_or(Error::OutOfRange)
    }

    /// The entries that set half of the cells, for which `hashes` is the best choice.
    pub fn half_full(self, bits: u64, hashes: u8) -> u64 {
        ((self.cells_in(bits) * LN_2 / f64::from(hashes)) as u64).min(self.most_entries()).max(1)
    }

    pub fn hashes_for(self, entries: u64, bits: u64, error: Option<f64>) -> u8 {
        let rate = |hashes| self.rate(entries, bits, hashes);
        match self.0 {
            Some(_) => fewest_rounds(1, rate, |rate| error.is_some_and(|error| rate <= error)).1,
            // Past 64, the floor of double hashing is all that is left of the rate.
            None => ((bits as f64 / entries as f64 * LN_2).round() as u8).clamp(1, 64),
        }
    }

    pub fn capacity_of(self, bits: u64, error: f64, hashes: Option<u8>) -> (u64, u8) {
        let capacity = |hashes: u8| {
            let textbook =
                ((self.cells_in(bits) / textbook_cells(error, hashes)) as u64).min(self.most_entries()).max(1);
            if self.0.is_none() && self.keeps(error, textbook, bits, hashes) {
                return textbook;
            }
            least(1, textbook, |entries| self.rate(entries, bits, hashes) > error)
                .map_or(textbook, |too_many| too_many - 1)
        };
        let hashes = hashes.unwrap_or_else(|| match self.0 {
            Some(_) => fewest_rounds(likely_rounds(error), |hashes| -(capacity(hashes) as f64), |_| false).1,
            None => LibbloomSize::new(1, error).hashes.clamp(1, 255) as u8,
        });
        (capacity(hashes), hashes)
    }

    pub fn size_for(self, entries: u64, error: f64, hashes: Option<u8>) -> Result<(u64, u8), Error> {
        if self.0.is_none() {
            return self.classic_size_for(entries, error, hashes);
        }
        if error < blocks::least_error(entries, true) {
            return Err(Error::Unreachable);
        }
        let size = |hashes: u8| {
            let textbook = (entries as f64 * textbook_cells(error, hashes) / self.cells_per_unit()) as u64;
            let fits = |blocks| self.rate(entries, blocks * self.unit(), hashes) <= error;
            least(textbook.max(1), MOST_BITS / self.unit(), fits).map_or(u64::MAX, |blocks| blocks * self.unit())
        };
        let ideal = entries as f64 * -error.ln() / (LN_2 * LN_2);
        let (bits, hashes) = match hashes {
            Some(hashes) => (size(hashes), hashes),
            None => fewest_rounds(likely_rounds(error), size, |bits| self.cells_in(bits) <= CELL_BUDGET * ideal),
        };
        if bits > MOST_BITS {
            return Err(Error::TooLarge);
        }
        let lean = (LEAN_CELLS * ideal / self.cells_per_unit()) as u64 * self.unit();
        let lean_will_do = (1..bits).contains(&lean) && self.keeps(error, entries, lean, hashes);
        Ok((if lean_will_do { lean } else { bits }, hashes))
    }

    /// libbloom's size, or the textbook's for chosen hashes; enlarged if its real rate is too high.
    fn classic_size_for(self, entries: u64, error: f64, hashes: Option<u8>) -> Result<(u64, u8), Error> {
        let (bits, hashes) = match hashes {
            Some(hashes) => (((entries as f64 * textbook_cells(error, hashes)).ceil() as u64).max(1), hashes),
            None => {
                let size = LibbloomSize::new(entries as u32, error);
                (size.bits.max(1), u8::try_from(size.hashes).map_err(|_| Error::Unreachable)?)
            }
        };
        if bits > MOST_BITS {
            return Err(Error::TooLarge);
        }
        if self.keeps(error, entries, bits, hashes) {
            return Ok((bits, hashes));
        }
        // A few kilobytes are always worth it.
        let most = (bits * CLASSIC_MOST_GROWTH).clamp(1 << 16, MOST_BITS);
        let enlarged = least(bits, most, |bits| self.rate(entries, bits, hashes) <= error);
        Ok((enlarged.ok_or(Error::Unreachable)?, hashes))
    }
}

/// The cells for each key that an ideal filter needs. No real one does with fewer.
fn textbook_cells(error: f64, hashes: u8) -> f64 {
    let hashes = f64::from(hashes);
    -hashes / (-(error.ln() / hashes).exp()).ln_1p()
}

/// Where the search for rounds starts: a round that must reach under 1e-4 wastes over 35% of its memory.
fn likely_rounds(error: f64) -> u8 {
    ((error.ln() / 1e-4_f64.ln()).ceil() as u8).clamp(1, MOST_ROUNDS)
}

/// Adds rounds until the cost is good enough or stops falling. Returns the cost and the hashes.
fn fewest_rounds<C: PartialOrd + Copy>(first: u8, cost: impl Fn(u8) -> C, good_enough: impl Fn(C) -> bool) -> (C, u8) {
    let mut best = (cost(first * LANES), first * LANES);
    while !good_enough(best.0) && best.1 < MOST_ROUNDS * LANES {
        let next = (cost(best.1 + LANES), best.1 + LANES);
        if next.0 >= best.0 {
            break;
        }
        best = next;
    }
    best
}

/// The least number in `low..=high` for which `holds`, given that it holds from there on.
fn least(mut low: u64, high: u64, holds: impl Fn(u64) -> bool) -> Option<u64> {
    // The answer is mostly near `low`, so gallop before bisecting.
    let mut found = low.min(high);
    while !holds(found) {
        if found >= high {
            return None;
        }
        (low, found) = (found + 1, (found + found / 4 + 1).min(high));
    }
    while low < found {
        let middle = low.midpoint(found);
        if holds(middle) { found = middle } else { low = middle + 1 }
    }
    Some(found)
}
