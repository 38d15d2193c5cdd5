//! The planner's searches for the kinds that are made of several blocked filters, and know only their rate.

use core::f64::consts::LN_2;

use libm::log;

use super::model::{LANES, MOST_ROUNDS};
use crate::Error;
use crate::hash::least_error;
use crate::kind::blocked::GEOMETRY;
use crate::plan::{MOST_BITS, Model, least};

pub trait Composite: Copy {
    /// The array has this many bits in front of its blocks.
    const CONTROL_BITS: u64;
    /// The rest of the array is a multiple of this.
    const UNIT_BITS: u64;
    /// The planner picks no fewer.
    const FEWEST_UNITS: u64 = 1;

    /// How many keys the hash must keep apart.
    fn most_keys(self, entries: u64) -> u64;

    /// The false-positive rate of `bits` in blocks.
    fn rate_of_blocks(self, entries: u64, bits: u64, hashes: u8) -> f64;

    fn best_hashes(self, entries: u64, error: f64) -> Result<u8, Error>;

    /// The smallest array that keeps the error.
    fn size_with(self, entries: u64, error: f64, hashes: u8) -> Option<u64> {
        let (unit, textbook) = (Self::UNIT_BITS, textbook_bits(entries, error) as u64);
        let keeps_error = |units| self.rate(entries, units * unit, hashes) <= error;
        least(
            Self::CONTROL_BITS / unit + Self::FEWEST_UNITS.max(1 + textbook / unit),
            MOST_BITS / unit,
            u64::BITS,
            keeps_error,
        )
        .map(|units| units * unit)
    }
}

pub fn textbook_bits(entries: u64, error: f64) -> f64 {
    entries as f64 * -log(error) / (LN_2 * LN_2)
}

fn all_hashes() -> impl Iterator<Item = u8> {
    (1..=MOST_ROUNDS).map(|rounds| rounds * LANES)
}

/// More rounds than these never give a smaller filter.
pub fn hashes_worth_trying(error: f64) -> impl Iterator<Item = u8> {
    all_hashes().take(2 + (-log(error) / 4.0) as usize)
}

impl<C: Composite> Model for C {
    fn unit_bits(self, _: u8) -> u64 {
        C::UNIT_BITS
    }

    fn checked_hashes(self, hashes: u8) -> Option<u8> {
        GEOMETRY.checked_hashes(hashes)
    }

    fn keys_for_hash(self, entries: u64) -> u64 {
        self.most_keys(entries)
    }

    fn rate(self, entries: u64, bits: u64, hashes: u8) -> f64 {
        let Some(bits @ 1..) = bits.checked_sub(C::CONTROL_BITS) else { return 1.0 };
        self.rate_of_blocks(entries, bits, hashes).min(1.0)
    }

    fn size_for(self, entries: u64, error: f64, hashes: Option<u8>) -> Result<(u64, u8), Error> {
        // A growing filter gives each generation a 23rd of the error.
        if error / 23.0 < least_error(self.most_keys(entries), 128) {
            return Err(Error::Unreachable);
        }
        let hashes = hashes.map_or_else(|| self.best_hashes(entries, error), Ok)?;
        Ok((self.size_with(entries, error, hashes).ok_or(Error::TooLarge)?, hashes))
    }

    fn capacity_of(self, bits: u64, error: f64, hashes: Option<u8>) -> (u64, u8) {
        let capacity = |hashes| {
            least(1, bits, u64::BITS, |entries| self.rate(entries, bits, hashes) > error)
                .map_or(bits, |too_many| too_many - 1)
        };
        let hashes = hashes.or_else(|| hashes_worth_trying(error).max_by_key(|&hashes| capacity(hashes)));
        (capacity(hashes.unwrap_or(LANES)), hashes.unwrap_or(LANES))
    }

    fn hashes_for(self, entries: u64, bits: u64, error: Option<f64>, hashes: Option<u8>) -> u8 {
        let rate = |hashes| self.rate(entries, bits, hashes).max(error.unwrap_or(0.0));
        hashes.or_else(|| all_hashes().min_by(|&a, &b| rate(a).total_cmp(&rate(b)))).unwrap_or(LANES)
    }

    fn best_capacity(self, bits: u64, hashes: u8) -> u64 {
        (GEOMETRY.best_capacity(bits.saturating_sub(C::CONTROL_BITS), hashes) / 4 * 3).max(1)
    }
}
