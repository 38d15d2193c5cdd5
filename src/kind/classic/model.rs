//! The size of a classic filter: libbloom's, or one that really keeps the error.

use core::f64::consts::LN_2;

use super::spread::{EVEN_BITS, Spread};
use crate::Error;
use crate::kind::textbook;
use crate::plan::{LibbloomSize, MOST_BITS, Model, least};

/// A plan may miss its error by this factor, as libbloom's own sizes do at 0.1.
const TOLERANCE: f64 = 1.05;
/// A plan is enlarged by at most this factor. A blocked filter would keep the error in about 1.2 times the size.
const MOST_GROWTH: u64 = 16;

#[derive(Clone, Copy)]
pub struct DoubleHashing;

impl Model for DoubleHashing {
    fn unit_bits(self, _: u8) -> u64 {
        1
    }

    /// The rate of a large array is sampled, which is slow and good to about 1%.
    fn precision(self, bits: u64) -> u32 {
        if bits > EVEN_BITS { 10 } else { u64::BITS }
    }

    fn most_entries(self) -> u64 {
        u32::MAX.into()
    }

    fn checked_hashes(self, hashes: u8) -> Option<u8> {
        (hashes > 0).then_some(hashes)
    }

    fn rate(self, entries: u64, bits: u64, hashes: u8) -> f64 {
        Spread::new(bits, hashes).expected_rate(entries)
    }

    fn keeps(self, error: f64, entries: u64, bits: u64, hashes: u8) -> bool {
        self.rate(entries, bits, hashes) <= error * TOLERANCE
    }

    /// libbloom's size, or the textbook's for chosen hashes; enlarged if its real rate is too high.
    fn size_for(self, entries: u64, error: f64, hashes: Option<u8>) -> Result<(u64, u8), Error> {
        let (bits, hashes) = match hashes {
            Some(hashes) => {
                ((libm::ceil(entries as f64 * textbook::cells_per_key(error, hashes)) as u64).max(1), hashes)
            }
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
        let most = (bits * MOST_GROWTH).clamp(1 << 16, MOST_BITS);
        let enlarged = least(bits, most, self.precision(most), |bits| self.rate(entries, bits, hashes) <= error);
        Ok((enlarged.ok_or(Error::Unreachable)?, hashes))
    }

    fn capacity_of(self, bits: u64, error: f64, hashes: Option<u8>) -> (u64, u8) {
        let hashes = hashes.unwrap_or_else(|| LibbloomSize::new(1, error).hashes.clamp(1, 255) as u8);
        match textbook::ideal_capacity(self, bits as f64, error, hashes) {
            ideal if self.keeps(error, ideal, bits, hashes) => (ideal, hashes),
            _ => (textbook::real_capacity(self, bits as f64, bits, error, hashes), hashes),
        }
    }

    fn hashes_for(self, entries: u64, bits: u64, _: Option<f64>, hashes: Option<u8>) -> u8 {
        // Past 64, the floor of double hashing is all that is left of the rate.
        hashes.unwrap_or((libm::round(bits as f64 / entries as f64 * LN_2) as u8).clamp(1, 64))
    }

    fn best_capacity(self, bits: u64, hashes: u8) -> u64 {
        textbook::half_full(bits as f64, hashes).min(self.most_entries())
    }
}
