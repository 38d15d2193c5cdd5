//! The size and rate of the windows, from the blocked kind's model.

use libm::sqrt;

use crate::Error;
use crate::hash::{COLLISION_SHARE, least_error};
use crate::kind::blocked::GEOMETRY;
use crate::kind::blocked::model::{AIMED_DEVIATIONS, LANES};
use crate::kind::blocked::search::{Composite, hashes_worth_trying, textbook_bits};
use crate::kind::textbook::power;

pub const CONTROL_BYTES: usize = 128;
/// A lap takes `entries * ADDS_PER_LAP / LAP_CREDIT` adds: a third of the window, and 3% more for adds
/// that other threads have counted and not yet finished.
pub const ADDS_PER_LAP: u64 = 33;
pub const LAP_CREDIT: u64 = 96;
/// Those 3% of three laps are a twelfth of one, and must cover a whole step.
pub const FEWEST_GROUPS: u64 = 12;

#[derive(Clone, Copy)]
pub struct FourGenerations;

impl Composite for FourGenerations {
    const CONTROL_BITS: u64 = 8 * CONTROL_BYTES as u64;
    const UNIT_BITS: u64 = Self::CONTROL_BITS;
    const FEWEST_UNITS: u64 = FEWEST_GROUPS;

    fn most_keys(self, entries: u64) -> u64 {
        entries.saturating_mul(2)
    }

    fn rate_of_blocks(self, entries: u64, bits: u64, hashes: u8) -> f64 {
        let (groups, rounds) = ((bits / Self::UNIT_BITS).max(1) as f64, hashes / LANES);
        let keys = entries as f64 * ADDS_PER_LAP as f64 / LAP_CREDIT as f64 + 1.0;
        let one_block = block_rate(keys * f64::from(rounds) / groups, 3.0 * groups);
        // Three generations are full. The fourth fills evenly over the groups, and adds under a third of one.
        let one_round = one_block * (3.3 + 2.0 / groups).min(4.0);
        (power(one_round.min(1.0), rounds) * (1.0 + COLLISION_SHARE)).max(least_error(self.most_keys(entries), 128))
    }

    fn best_hashes(self, entries: u64, error: f64) -> Result<u8, Error> {
        fewest_hashes_within(2.15, self, entries, error)
    }
}

#[derive(Clone, Copy)]
pub struct TwoGenerations;

impl Composite for TwoGenerations {
    const CONTROL_BITS: u64 = 8 * CONTROL_BYTES as u64;
    const UNIT_BITS: u64 = Self::CONTROL_BITS;

    fn most_keys(self, entries: u64) -> u64 {
        entries.saturating_mul(2)
    }

    /// Each generation may get all `entries` keys.
    fn rate_of_blocks(self, entries: u64, bits: u64, hashes: u8) -> f64 {
        let (groups, rounds) = ((bits / (2 * GEOMETRY.block_bits)).max(1) as f64, hashes / LANES);
        let one_round = block_rate(entries as f64 * f64::from(rounds) / groups, groups).min(1.0);
        (2.0 * power(one_round, rounds) * (1.0 + COLLISION_SHARE)).max(least_error(self.most_keys(entries), 128))
    }

    fn best_hashes(self, entries: u64, error: f64) -> Result<u8, Error> {
        fewest_hashes_within(2.7, self, entries, error)
    }
}

/// The chance that a round passes in a block, at a mean of `load` rounds in each of `blocks`.
fn block_rate(load: f64, blocks: f64) -> f64 {
    let rate = GEOMETRY.round_rate(load, blocks, AIMED_DEVIATIONS).max(f64::MIN_POSITIVE);
    // In four lanes, one place of 32 is the parity bit, and passes whatever the fill is.
    rate * power(1.0 + (1.0 / sqrt(sqrt(sqrt(rate))) - 1.0) / 32.0, 4)
}

/// The fewest rounds within so many times the textbook's bits, or else those of the smallest size.
fn fewest_hashes_within(times: f64, model: impl Composite, entries: u64, error: f64) -> Result<u8, Error> {
    let budget = (times * textbook_bits(entries, error)) as u64;
    let cost = |&hashes: &u8| model.size_with(entries, error, hashes).unwrap_or(u64::MAX).max(budget);
    hashes_worth_trying(error).min_by_key(cost).ok_or(Error::Unreachable)
}
