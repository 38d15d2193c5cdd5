//! The size of a classic filter: libbloom's, or one that really keeps the error.

use core::f64::consts::LN_2;

use super::spread::{EVEN_BITS, Spread};
use crate::kind::textbook;
use crate::plan::{MOST_BITS, Model, is_probability, least};
use crate::{Error, Kind, Plan, sys};

/// A plan may miss its error by this factor, as libbloom's own sizes do at 0.1.
const TOLERANCE: f64 = 1.05;
/// Past this factor, enlarging a classic filter is no kindness: a blocked one needs about 1.2.
const MOST_GROWTH: u64 = 16;

impl Plan {
    /// The classic filter that libbloom's `bloom_init2` makes.
    ///
    /// Its real rate misses very small errors; [`Params::plan`](crate::Params::plan) does not let that pass.
    ///
    /// # Errors
    /// [`Error::OutOfRange`] for under 1,000 entries, or an error that needs no bit or over 255 hashes.
    /// [`Error::TooLarge`] for an array beyond the address space.
    #[inline]
    pub fn libbloom(entries: u32, error: f64) -> Result<Self, Error> {
        // Before the logarithm, which would raise a floating-point exception.
        if entries < 1000 || !is_probability(error) {
            return Err(Error::OutOfRange);
        }
        let size = LibbloomSize::new(entries, error);
        match u8::try_from(size.hashes) {
            Ok(hashes @ 1..) if size.bits > 0 => Self {
                bits_per_entry: size.bits_per_entry,
                ..Self::new(Kind::Classic, entries.into(), error, size.bits, hashes)
            }
            .if_addressable(),
            _ => Err(Error::OutOfRange),
        }
    }
}

/// What `bloom_init2` computes.
pub(super) struct LibbloomSize {
    pub bits_per_entry: f64,
    pub bits: u64,
    pub hashes: u64,
}

impl LibbloomSize {
    #[inline]
    #[expect(clippy::approx_constant, reason = "libbloom's sizes follow from these very literals")]
    pub fn new(entries: u32, error: f64) -> Self {
        let bits_per_entry = -sys::c_log(error) / 0.480_453_013_918_201;
        let hashes = libm::ceil(0.693_147_180_559_945 * bits_per_entry) as u64;
        Self { bits_per_entry, bits: product(entries, bits_per_entry, LONG_DOUBLE_BITS), hashes }
    }
}

/// The significant bits of C's `long double`. The product below has at most 85, so any more count as 113.
const LONG_DOUBLE_BITS: u32 = if cfg!(any(
    target_env = "msvc",
    target_arch = "arm",
    target_arch = "mips",
    all(target_arch = "aarch64", any(target_vendor = "apple", windows)),
    all(target_arch = "powerpc64", not(target_env = "gnu")),
    all(target_arch = "x86", target_os = "android"),
)) {
    53
} else if cfg!(all(any(target_arch = "x86", target_arch = "x86_64"), not(target_os = "android"))) {
    64
} else {
    113
};

/// `(uint64_t)((long double)whole * factor)`, for a factor below 2^12.
#[inline]
fn product(whole: u32, factor: f64, significant_bits: u32) -> u64 {
    let mantissa = factor.to_bits() & ((1 << 52) - 1) | 1 << 52;
    let fraction_bits = 1075_u32.wrapping_sub((factor.to_bits() >> 52) as u32);
    let exact = u128::from(whole) * u128::from(mantissa);
    // Rounding matters only where it carries into the whole part. All kept fraction bits are then
    // ones, so a tie goes up under "nearest even" too.
    let dropped_bits = (u128::BITS - exact.leading_zeros()).saturating_sub(significant_bits);
    (exact + ((1 << dropped_bits) >> 1)).unbounded_shr(fraction_bits) as u64
}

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

#[cfg(test)]
#[test]
fn the_product_rounds_as_long_double_does() {
    let sizes = |entries| [53, 64, 113].map(|bits| product(entries, LibbloomSize::new(1, 0.01).bits_per_entry, bits));
    assert_eq!(sizes(113_117_982), [1_084_242_461, 1_084_242_460, 1_084_242_460]);
    assert_eq!(sizes(1_193_886_142), [11_443_468_367, 11_443_468_367, 11_443_468_366]);
}
