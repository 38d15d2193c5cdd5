//! The size that libbloom 2.0 gives a filter, to the last bit.

use crate::sys;

/// What `bloom_init2` computes.
pub struct LibbloomSize {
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

#[cfg(test)]
#[test]
fn the_product_rounds_as_long_double_does() {
    let sizes = |entries| [53, 64, 113].map(|bits| product(entries, LibbloomSize::new(1, 0.01).bits_per_entry, bits));
    assert_eq!(sizes(113_117_982), [1_084_242_461, 1_084_242_460, 1_084_242_460]);
    assert_eq!(sizes(1_193_886_142), [11_443_468_367, 11_443_468_367, 11_443_468_366]);
}
