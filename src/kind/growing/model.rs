//! The size of each generation of a growing filter, and its share of the error.

use crate::Error;
use crate::kind::blocked::GEOMETRY;
use crate::kind::blocked::search::Composite;
use crate::plan::Model;

/// Each generation starts with a cache line that describes it.
pub const LINE_BYTES: usize = 64;
/// A first guess counts as at least this.
pub const FIRST_CAPACITY: u64 = 1024;
/// The first 20 generations, which hold 1e10 keys, get one share of the error each.
const SHARES: f64 = 23.0;

/// Generations after the first 20 divide two more shares among them. The last share is for colliding hashes.
pub fn error_of_generation(error: f64, number: u64) -> f64 {
    let late = number.saturating_sub(19) as f64;
    error / SHARES * if late == 0.0 { 1.0 } else { 2.0 / (late * (late + 1.0)) }
}

/// A new generation doubles the capacity. Up to 200,000 keys it multiplies it by eight, to keep generations few.
pub fn next_capacity(so_far: u64) -> u64 {
    so_far.max(so_far.saturating_mul(8).min(200_000).saturating_sub(so_far))
}

#[derive(Clone, Copy)]
pub struct Generations;

impl Composite for Generations {
    const CONTROL_BITS: u64 = 8 * LINE_BYTES as u64;
    const UNIT_BITS: u64 = GEOMETRY.block_bits;

    fn most_keys(self, entries: u64) -> u64 {
        entries.max(1 << 32)
    }

    fn rate_of_blocks(self, entries: u64, bits: u64, hashes: u8) -> f64 {
        SHARES * GEOMETRY.rate(entries.max(FIRST_CAPACITY), bits, hashes)
    }

    /// All generations have the rounds that suit the large ones.
    fn best_hashes(self, entries: u64, error: f64) -> Result<u8, Error> {
        Ok(GEOMETRY.size_for(entries.max(1 << 24), error / SHARES, None)?.1)
    }
}
