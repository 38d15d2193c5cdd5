//! The size and rate of a counting filter's lines. They keep the error at capacity without the help of the
//! spill table, which leaves that to keys with large counts. Stored filters merge only with lines of their own
//! size, so the sizes are as fixed as the format.

use libm::{exp, ldexp, sqrt};

use super::line::count_bits;
use super::spill::first_table_bytes;
use crate::Error;
use crate::hash::{COLLISION_SHARE, least_error};
use crate::kind::textbook::power;
use crate::plan::{MOST_BITS, Model, least, saturated};

const WIDTHS: [u8; 4] = [16, 32, 64, 128];
/// A left and a right line.
const TWO_LINES: u64 = 1024;

#[derive(Clone, Copy)]
pub struct TwoChoices;

/// The share of adds that find no room, at a mean of `load` keys a line.
///
/// With two choices that falls doubly exponentially. The constants are fitted, on the safe side, to
/// simulations of endless turnover in which 1 key in 100 is added 20 times; `tests/counting.rs` checks them.
fn overflowing(width: usize, load: f64) -> f64 {
    let (knee, slope) = match width {
        2 => (26.48, 0.5),
        4 => (12.2, 0.75),
        _ => (4.5, 0.75),
    };
    exp(-12.0 * exp(slope * (knee - load)))
}

fn tables(hashes: u8) -> u8 {
    if hashes == 128 { 2 } else { 1 }
}

/// The widths from `least` on. A plan takes a wider one than was asked for where that serves better.
fn widths(least: Option<u8>) -> impl Iterator<Item = u8> {
    WIDTHS.into_iter().filter(move |&width| width >= least.unwrap_or(0))
}

impl Model for TwoChoices {
    fn unit_bits(self, hashes: u8) -> u64 {
        TWO_LINES * u64::from(tables(hashes))
    }

    fn spill_bytes(self, bits: u64, hashes: u8) -> usize {
        first_table_bytes(saturated(bits / TWO_LINES), hashes.into())
    }

    fn checked_hashes(self, hashes: u8) -> Option<u8> {
        (hashes > 0 && hashes.is_multiple_of(8)).then(|| widths(Some(hashes)).next().unwrap_or(128))
    }

    #[inline(never)]
    fn rate(self, entries: u64, bits: u64, hashes: u8) -> f64 {
        let (width, keys) = (usize::from(hashes / 8).min(8), entries as f64);
        let half = bits.div_ceil(self.unit_bits(hashes)) as f64;
        // One fingerprint of all is 0, and counts as the next.
        let matching = keys / half * ldexp(1.001, count_bits(width) as i32 - 8 * width as i32);
        // Few lines even out less well than many.
        let overflows = keys * overflowing(width, keys / (2.0 * half) + 2.0 / sqrt(half));
        // Four times their mean, and whole lines unless 999 in 1,000 filters have none.
        let lines = 4.0 * overflows + if overflows > 1e-3 { 1.0 + 3.0 * sqrt(overflows) } else { 0.0 };
        let rate = power((matching + lines / half).min(1.0), tables(hashes));
        (rate * (1.0 + COLLISION_SHARE)).max(least_error(entries, 128)).min(1.0)
    }

    fn size_for(self, entries: u64, error: f64, hashes: Option<u8>) -> Result<(u64, u8), Error> {
        if error < least_error(entries, 128) {
            return Err(Error::Unreachable);
        }
        let size = |width: u8| {
            let unit = self.unit_bits(width);
            let all_full = entries.saturating_mul(width.into()).div_ceil(unit);
            Some((
                unit * least(all_full, MOST_BITS / unit, u64::BITS, |units| {
                    self.rate(entries, units * unit, width) <= error
                })?,
                width,
            ))
        };
        // A width whose fingerprint alone misses the error is not worth a search.
        let may_serve = |&width: &u8| width == 128 || ldexp(1.0, -i32::from(width)) < error;
        widths(hashes).filter(may_serve).filter_map(size).min().ok_or(Error::TooLarge)
    }

    fn capacity_of(self, bits: u64, error: f64, hashes: Option<u8>) -> (u64, u8) {
        let capacity = |width: u8| {
            let too_many = least(1, bits / 16 + 1, u64::BITS, |entries| self.rate(entries, bits, width) > error);
            (too_many.map_or(bits / 16, |entries| entries - 1), core::cmp::Reverse(width))
        };
        widths(hashes).map(capacity).max().map_or((0, 128), |(entries, width)| (entries, width.0))
    }

    fn hashes_for(self, entries: u64, bits: u64, error: Option<f64>, hashes: Option<u8>) -> u8 {
        let rate = |width| self.rate(entries, bits, width).max(error.unwrap_or(0.0));
        widths(hashes).min_by(|&a, &b| rate(a).total_cmp(&rate(b))).unwrap_or(128)
    }

    /// As many as fit before overflows matter.
    fn best_capacity(self, bits: u64, hashes: u8) -> u64 {
        let per_key = |entries: u64| self.rate(entries, bits, hashes) / power(entries as f64, tables(hashes));
        least(1, bits / 16 + 1, u64::BITS, |entries| per_key(entries) > 1.5 * per_key(1))
            .map_or(1, |too_many| (too_many - 1).max(1))
    }
}
