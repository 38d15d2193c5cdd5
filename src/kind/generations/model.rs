//! The sizes of growing filters and windows, from the blocked kind's model.

use core::f64::consts::LN_2;

use libm::{log, sqrt};

use super::{growing, window};
use crate::Error;
use crate::hash::{COLLISION_SHARE, least_error};
use crate::kind::blocked::GEOMETRY;
use crate::kind::blocked::model::{AIMED_DEVIATIONS, LANES, MOST_ROUNDS};
use crate::kind::textbook::power;
use crate::plan::{MOST_BITS, Model, least};

/// A first guess counts as at least this.
pub const FIRST_CAPACITY: u64 = 1024;
/// The first 20 generations, which hold 1e10 keys, get one share of the error each.
const SHARES: f64 = 23.0;

/// Later ones share two more, in a series that sums to that. One is left for colliding hashes.
pub fn error_of_generation(error: f64, number: u64) -> f64 {
    let late = number.saturating_sub(19) as f64;
    error / SHARES * if late == 0.0 { 1.0 } else { 2.0 / (late * (late + 1.0)) }
}

/// The capacity doubles. While memory is no concern it grows eightfold, to keep generations few.
pub fn next_capacity(so_far: u64) -> u64 {
    so_far.max(so_far.saturating_mul(8).min(200_000).saturating_sub(so_far))
}

/// A lap takes `entries * ADDS_PER_LAP / LAP_CREDIT` adds: a third of the window, and 3% more for adds
/// that other threads have counted and not yet finished.
pub const ADDS_PER_LAP: u64 = 33;
pub const LAP_CREDIT: u64 = 96;

#[derive(Clone, Copy, PartialEq)]
pub enum Policy {
    Growing,
    Window,
}

impl Policy {
    fn control_bits(self) -> u64 {
        8 * if self == Self::Growing { growing::LINE_BYTES } else { window::CONTROL_BYTES } as u64
    }

    fn size_with(self, entries: u64, error: f64, hashes: u8) -> Option<u64> {
        let unit = self.unit_bits(hashes);
        let fewest = self.control_bits() / unit + 1 + (entries as f64 * -log(error) / (LN_2 * LN_2)) as u64 / unit;
        least(fewest, MOST_BITS / unit, u64::BITS, |units| self.rate(entries, units * unit, hashes) <= error)
            .map(|units| units * unit)
    }
}

fn all_hashes() -> impl Iterator<Item = u8> + Clone {
    (1..=MOST_ROUNDS).map(|rounds| rounds * LANES)
}

impl Model for Policy {
    fn unit_bits(self, _: u8) -> u64 {
        if self == Self::Growing { GEOMETRY.block_bits } else { 8 * window::GROUP_BYTES as u64 }
    }

    fn checked_hashes(self, hashes: u8) -> Option<u8> {
        GEOMETRY.checked_hashes(hashes)
    }

    fn keys_for_hash(self, entries: u64) -> u64 {
        if self == Self::Growing { entries.max(1 << 32) } else { entries.saturating_mul(2) }
    }

    fn rate(self, entries: u64, bits: u64, hashes: u8) -> f64 {
        let Some(bits @ 1..) = bits.checked_sub(self.control_bits()) else { return 1.0 };
        if self == Self::Growing {
            return (SHARES * GEOMETRY.rate(entries.max(FIRST_CAPACITY), bits, hashes)).min(1.0);
        }
        let (groups, rounds) = ((bits / self.unit_bits(hashes)).max(1) as f64, hashes / LANES);
        let keys = entries as f64 * ADDS_PER_LAP as f64 / LAP_CREDIT as f64 + 1.0;
        let one_block = GEOMETRY
            .round_rate(keys * f64::from(rounds) / groups, 3.0 * groups, AIMED_DEVIATIONS)
            .max(f64::MIN_POSITIVE);
        // In four lanes, one place of 32 is the parity bit, and passes whatever the fill is.
        let with_parity = power(1.0 + (1.0 / sqrt(sqrt(sqrt(one_block))) - 1.0) / 32.0, 4);
        // Three generations are full. The fourth fills evenly over the groups, and adds under a third of one.
        let one_round = one_block * with_parity * (3.3 + 2.0 / groups).min(4.0);
        (power(one_round.min(1.0), rounds) * (1.0 + COLLISION_SHARE))
            .max(least_error(self.keys_for_hash(entries), 128))
            .min(1.0)
    }

    fn size_for(self, entries: u64, error: f64, hashes: Option<u8>) -> Result<(u64, u8), Error> {
        if error / SHARES < least_error(self.keys_for_hash(entries), 128) {
            return Err(Error::Unreachable);
        }
        let hashes = match (hashes, self) {
            (Some(hashes), _) => hashes,
            // All generations have the rounds that suit the large ones.
            (None, Self::Growing) => GEOMETRY.size_for(entries.max(1 << 24), error / SHARES, None)?.1,
            // The fewest rounds within 2.15 times the textbook's bits, or else the smallest size.
            (None, Self::Window) => {
                let budget = (2.15 * entries as f64 * -log(error) / (LN_2 * LN_2)) as u64;
                let worth_trying = all_hashes().take(2 + (-log(error) / 4.0) as usize);
                worth_trying
                    .min_by_key(|&hashes| self.size_with(entries, error, hashes).unwrap_or(u64::MAX).max(budget))
                    .unwrap_or(LANES)
            }
        };
        Ok((self.size_with(entries, error, hashes).ok_or(Error::TooLarge)?, hashes))
    }

    fn capacity_of(self, bits: u64, error: f64, hashes: Option<u8>) -> (u64, u8) {
        let capacity = |hashes| {
            least(1, bits, u64::BITS, |entries| self.rate(entries, bits, hashes) > error)
                .map_or(bits, |too_many| too_many - 1)
        };
        let worth_trying = all_hashes().take(2 + (-log(error) / 4.0) as usize);
        let hashes = hashes.or_else(|| worth_trying.max_by_key(|&hashes| capacity(hashes))).unwrap_or(LANES);
        (capacity(hashes), hashes)
    }

    fn hashes_for(self, entries: u64, bits: u64, error: Option<f64>, hashes: Option<u8>) -> u8 {
        let rate = |hashes| self.rate(entries, bits, hashes).max(error.unwrap_or(0.0));
        hashes.or_else(|| all_hashes().min_by(|&a, &b| rate(a).total_cmp(&rate(b)))).unwrap_or(LANES)
    }

    fn best_capacity(self, bits: u64, hashes: u8) -> u64 {
        (GEOMETRY.best_capacity(bits.saturating_sub(self.control_bits()), hashes) / 4 * 3).max(1)
    }
}
