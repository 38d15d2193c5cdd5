//! The size and rate of a split block filter, from a Poisson model of its real layout.

use core::f64::consts::LN_2;

use libm::{ceil, exp, log, sqrt};

use crate::Error;
use crate::hash::{COLLISION_SHARE, least_error};
use crate::kind::textbook::{self, power};
use crate::plan::{MOST_BITS, Model, Plan, least};

/// Cells that a key takes in one block.
pub const LANES: u8 = 8;
pub const MOST_ROUNDS: u8 = u8::MAX / LANES;
/// Sizes keep the error for all but 1 in 1,000 sets of keys.
pub const AIMED_DEVIATIONS: f64 = 3.0;
/// A size that the caller chose must keep it for 99 in 100.
const LEAST_DEVIATIONS: f64 = 2.33;
/// Each round costs a cache line, so rounds are saved up to this many times the textbook's cells.
const CELL_BUDGET: f64 = 1.25;

#[derive(Clone, Copy)]
pub struct SplitBlocks {
    pub block_bits: u64,
    pub cells_per_lane: u32,
}

impl Model for SplitBlocks {
    fn unit_bits(self, _: u8) -> u64 {
        self.block_bits
    }

    #[inline(always)]
    fn checked_hashes(self, hashes: u8) -> Option<u8> {
        (hashes > 0 && hashes.is_multiple_of(LANES)).then_some(hashes)
    }

    fn rate(self, entries: u64, bits: u64, hashes: u8) -> f64 {
        self.rate_bound(entries, self.blocks_in(bits) as f64, hashes / LANES, AIMED_DEVIATIONS)
    }

    fn keeps(self, error: f64, entries: u64, bits: u64, hashes: u8) -> bool {
        self.rate_bound(entries, self.blocks_in(bits) as f64, hashes / LANES, LEAST_DEVIATIONS) <= error
    }

    fn size_for(self, entries: u64, error: f64, hashes: Option<u8>) -> Result<(u64, u8), Error> {
        if error < least_error(entries, 128) {
            return Err(Error::Unreachable);
        }
        let size = |hashes: u8| {
            let textbook = (entries as f64 * textbook::cells_per_key(error, hashes) / self.cells_per_block()) as u64;
            let fits = |blocks| self.rate(entries, blocks * self.block_bits, hashes) <= error;
            least(textbook.max(1), self.blocks_in(MOST_BITS), u64::BITS, fits)
                .map_or(u64::MAX, |blocks| blocks * self.block_bits)
        };
        // In fractions of a block, so that a larger filter never takes more rounds, and with them fewer bits.
        let budget = CELL_BUDGET * entries as f64 * -log(error) / (LN_2 * LN_2) / self.cells_per_block() - 1.0;
        let within_budget =
            |&rounds: &u8| budget >= 1.0 && self.rate_bound(entries, budget, rounds, AIMED_DEVIATIONS) <= error;
        let worth_trying = likely_rounds(error)..=(3 * likely_rounds(error)).min(MOST_ROUNDS);
        let (bits, hashes) =
            match hashes.or_else(|| worth_trying.clone().find(within_budget).map(|rounds| rounds * LANES)) {
                Some(hashes) => (size(hashes), hashes),
                None => {
                    worth_trying.map(|rounds| (size(rounds * LANES), rounds * LANES)).min().unwrap_or((u64::MAX, LANES))
                }
            };
        if bits > MOST_BITS { Err(Error::TooLarge) } else { Ok((bits, hashes)) }
    }

    fn capacity_of(self, bits: u64, error: f64, hashes: Option<u8>) -> (u64, u8) {
        let capacity = |hashes| textbook::real_capacity(self, self.cells_in(bits), bits, error, hashes);
        let best = || fewest_rounds(likely_rounds(error), |hashes| -(capacity(hashes) as f64), |_| false).1;
        let hashes = hashes.unwrap_or_else(best);
        (capacity(hashes), hashes)
    }

    fn hashes_for(self, entries: u64, bits: u64, error: Option<f64>, hashes: Option<u8>) -> u8 {
        let good_enough = |rate| error.is_some_and(|error| rate <= error);
        hashes.unwrap_or_else(|| fewest_rounds(1, |hashes| self.rate(entries, bits, hashes), good_enough).1)
    }

    fn best_capacity(self, bits: u64, hashes: u8) -> u64 {
        textbook::half_full(self.cells_in(bits), hashes)
    }
}

impl SplitBlocks {
    #[inline(always)]
    pub fn fits(self, plan: &Plan) -> bool {
        self.checked_hashes(plan.hashes).is_some()
            && plan.bytes != 0
            && (plan.bytes as u64).is_multiple_of(self.block_bits / 8)
    }

    pub fn blocks_in(self, bits: u64) -> u64 {
        bits / self.block_bits.max(1)
    }

    pub fn cells_in(self, bits: u64) -> f64 {
        self.blocks_in(bits) as f64 * self.cells_per_block()
    }

    fn cells_per_block(self) -> f64 {
        f64::from(self.cells_per_lane) * f64::from(LANES)
    }

    /// The rate at `entries` keys, for a set of keys that is unlucky by this many standard deviations.
    fn rate_bound(self, entries: u64, blocks: f64, rounds: u8, deviations: f64) -> f64 {
        let one_round = self.round_rate(entries as f64 * f64::from(rounds) / blocks, blocks, deviations);
        (power(one_round, rounds) * (1.0 + COLLISION_SHARE)).max(least_error(entries, 128)).min(1.0)
    }

    /// The same for one round, at a mean of `load` keys a block.
    pub fn round_rate(self, load: f64, blocks: f64, deviations: f64) -> f64 {
        let (mean, variance) = self.block_rate(load);
        // The sum over few blocks is skewed to the right.
        mean + (deviations + 100.0 / (blocks + 15.0)) * sqrt(variance / blocks)
    }

    /// The mean and variance of the chance to pass one block, at a mean of `load` keys a block.
    fn block_rate(self, load: f64) -> (f64, f64) {
        if load > 600.0 {
            return (1.0, 0.0);
        }
        let cells = f64::from(self.cells_per_lane);
        let over_lanes = |chance: f64| -> f64 { (0..3).fold(chance, |power, _| power * power) };
        // The chance of this many keys, and that they spare one given cell of a lane, or two.
        let (mut chance, mut one_clear, mut two_clear) = (exp(-load), 1.0, 1.0);
        let (mut mean, mut square, mut with_load) = (0.0, 0.0, 0.0);
        for keys in (1..(load + 8.0 * sqrt(load) + 20.0) as u32).map(f64::from) {
            chance *= load / keys;
            one_clear *= 1.0 - 1.0 / cells;
            two_clear *= 1.0 - 2.0 / cells;
            let fill = 1.0 - one_clear;
            let fill_squared = (fill + (cells - 1.0) * (1.0 - 2.0 * one_clear + two_clear)) / cells;
            mean += chance * over_lanes(fill);
            square += chance * over_lanes(fill_squared);
            with_load += chance * over_lanes(fill) * (keys - load);
        }
        // The loads of all blocks add up to a known total, which cancels their linear effect.
        let variance = (square - mean * mean - with_load * with_load / load).max(0.0);
        (mean + load * SAME_CELLS, variance)
    }
}

/// The chance that two keys in a block get the same 32 bits of hash, and so the same cells.
pub const SAME_CELLS: f64 = 1.0 / (1_u64 << 32) as f64;

/// Where the search for rounds starts: a round that must reach under 1e-4 wastes over 35% of its memory.
fn likely_rounds(error: f64) -> u8 {
    (ceil(log(error) / log(1e-4)) as u8).clamp(1, MOST_ROUNDS)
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
