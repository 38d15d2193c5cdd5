//! The rate of blocked and counting filters, from a Poisson model of their real layout.
//!
//! A key visits one block in each of several rounds, and takes one cell in each of its eight lanes.

use super::Kind;

/// Cells that a key takes in one block.
pub const LANES: u8 = 8;
pub const MOST_ROUNDS: u8 = u8::MAX / LANES;
/// Sizes aim to keep the error for all but 1 in 1,000 sets of keys, and never for fewer than 99 in 100.
pub const AIMED_DEVIATIONS: f64 = 3.0;
pub const LEAST_DEVIATIONS: f64 = 2.33;
/// The share of the error that is set aside for keys whose hashes collide.
const COLLISION_SHARE: f64 = 1.0 / 256.0;

#[derive(Clone, Copy)]
pub struct Layout {
    pub block_bits: u64,
    pub cells_per_lane: u32,
}

impl Layout {
    pub const BLOCKED: Self = Self { block_bits: 256, cells_per_lane: 32 };
    pub const COUNTING: Self = Self { block_bits: 512, cells_per_lane: 16 };

    #[inline(always)]
    pub fn of(kind: Kind) -> Option<Self> {
        match kind {
            Kind::Blocked => Some(Self::BLOCKED),
            Kind::Counting => Some(Self::COUNTING),
            Kind::Classic => None,
        }
    }

    pub fn cells_per_block(self) -> f64 {
        f64::from(self.cells_per_lane) * f64::from(LANES)
    }

    /// The rate at `entries` keys, for a set of keys that is unlucky by this many standard deviations.
    pub fn rate_bound(self, entries: u64, blocks: u64, rounds: u8, deviations: f64) -> f64 {
        let blocks = blocks as f64;
        let (mean, variance) = self.block_rate(entries as f64 * f64::from(rounds) / blocks);
        // The sum over few blocks is skewed to the right.
        let deviations = deviations + 100.0 / (blocks + 15.0);
        let one_round = mean + deviations * (variance / blocks).sqrt();
        (one_round.powi(rounds.into()) * (1.0 + COLLISION_SHARE)).max(least_error(entries, true)).min(1.0)
    }

    /// The mean and variance of the chance to pass one block, at a mean of `load` keys a block.
    fn block_rate(self, load: f64) -> (f64, f64) {
        if load > 600.0 {
            return (1.0, 0.0);
        }
        let cells = f64::from(self.cells_per_lane);
        let over_lanes = |chance: f64| chance.powi(LANES.into());
        // The chance of this many keys, and that they spare one given cell of a lane, or two.
        let (mut chance, mut one_clear, mut two_clear) = ((-load).exp(), 1.0, 1.0);
        let (mut mean, mut square, mut with_load) = (0.0, 0.0, 0.0);
        for keys in (1..(load + 8.0 * load.sqrt() + 20.0) as u32).map(f64::from) {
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

/// The chance that a key's whole hash equals that of one of `keys` others.
pub fn collision_rate(keys: f64, wide: bool) -> f64 {
    keys * 0.5_f64.powi(if wide { 128 } else { 64 })
}

/// The smallest error that 64 bits of hash serve, or 128 if `wide`.
pub fn least_error(entries: u64, wide: bool) -> f64 {
    collision_rate(entries as f64, wide) / COLLISION_SHARE
}
