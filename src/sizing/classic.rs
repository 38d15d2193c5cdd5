//! libbloom's sizing, and the rate that its probes really give.

/// Up to this size the probes are spread evenly enough to ignore where the set bits lie.
const EVEN_BITS: u64 = 1 << 28;
/// Above [`EVEN_BITS`], the array is modelled as this many regions, each with a fill of its own.
pub const REGIONS: usize = 128;
/// The range of each of the two hashes.
const HASH_RANGE: u64 = 1 << 32;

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
        let bits_per_entry = -error.ln() / 0.480_453_013_918_201;
        let hashes = (0.693_147_180_559_945 * bits_per_entry).ceil() as u64;
        Self { bits_per_entry, bits: long_double_product(entries, bits_per_entry), hashes }
    }
}

/// `(unsigned long)((long double)whole * factor)`, for a factor below 2^12.
#[inline]
fn long_double_product(whole: u32, factor: f64) -> u64 {
    const SIGNIFICANT_BITS: u32 = if cfg!(target_arch = "x86_64") { 64 } else { 113 };
    let mantissa = factor.to_bits() & ((1 << 52) - 1) | 1 << 52;
    let fraction_bits = 1075_u32.wrapping_sub((factor.to_bits() >> 52) as u32);
    let exact = u128::from(whole) * u128::from(mantissa);
    // Rounding matters only where it carries into the whole part. All kept fraction bits are then
    // ones, so a tie goes up under "nearest even" too.
    let dropped_bits = (u128::BITS - exact.leading_zeros()).saturating_sub(SIGNIFICANT_BITS);
    (exact + ((1 << dropped_bits) >> 1)).unbounded_shr(fraction_bits) as u64
}

/// How the probes of a classic filter fall on its array.
#[derive(Clone, Copy)]
pub struct Spread {
    bits: u64,
    hashes: u8,
}

impl Spread {
    pub fn new(bits: u64, hashes: u8) -> Self {
        Self { bits: bits.max(1), hashes }
    }

    /// The length of a region: a multiple of 8, so that regions are whole bytes.
    pub fn region_bits(self) -> u64 {
        let regions = if self.bits <= EVEN_BITS { 1 } else { REGIONS as u64 };
        self.reach().div_ceil(8 * regions) * 8
    }

    /// The number of bits in `region` that a probe can reach.
    pub fn bits_in(self, region: usize) -> u64 {
        self.reach().saturating_sub(region as u64 * self.region_bits()).min(self.region_bits())
    }

    /// The expected rate after `entries` keys.
    pub fn expected_rate(self, entries: u64) -> f64 {
        let (bits, hashes, keys) = (self.bits as f64, f64::from(self.hashes), entries as f64);
        let mut fills = [0.0; REGIONS];
        if self.bits > EVEN_BITS {
            self.for_sample_keys(|regions| regions.for_each(|region| fills[region % REGIONS] += keys / SAMPLES as f64));
            for (region, fill) in fills.iter_mut().enumerate() {
                *fill = -(-*fill / self.bits_in(region).max(1) as f64).exp_m1();
            }
            return self.rate(&fills, keys);
        }
        let load = -hashes * keys * (-1.0 / bits).ln_1p();
        let empty = (-load).exp();
        fills[0] = -(-load).exp_m1();
        // The fill of a small array varies, and its k-th power gains more than it loses by that.
        let variance = (empty * (fills[0] - load * empty)).max(0.0) / (bits * fills[0] * fills[0]);
        (self.rate(&fills, keys) * (variance * hashes * (hashes - 1.0) / 2.0).exp()).min(1.0)
    }

    /// The rate of an array whose regions have these fills, from `keys` keys.
    pub fn rate(self, fills: &[f64; REGIONS], keys: f64) -> f64 {
        if self.bits <= EVEN_BITS {
            return (fills[0].powi(self.hashes.into()) + self.floor(fills[0], keys)).min(1.0);
        }
        let (mut rate, mut fill) = (0.0, 0.0);
        self.for_sample_keys(|regions| {
            let met = regions.map(|region| fills[region % REGIONS]);
            rate += met.inspect(|met| fill += met).product::<f64>();
        });
        let mean_fill = fill / (SAMPLES as f64 * f64::from(self.hashes));
        (rate / SAMPLES as f64 + self.floor(mean_fill, keys)).min(1.0)
    }

    /// What double hashing adds: keys whose probes cycle through fewer than `hashes` bits, and
    /// keys whose probes run along those of a stored key.
    fn floor(self, fill: f64, keys: f64) -> f64 {
        if self.hashes == 1 {
            return 0.0;
        }
        let steps = self.bits.min(HASH_RANGE) as f64;
        let cycles = (1..u64::from(self.hashes)).filter(|&cycle| cycle != 0 && self.bits.is_multiple_of(cycle));
        let short_cycles: f64 = cycles.map(|cycle| totient(cycle) as f64 * fill.powi(cycle as i32)).sum();
        // The run along a stored key is a geometric series, which has at most `2 * hashes` terms.
        let overlap = ((1.0 + fill) / (1.0 - fill)).min(2.0 * f64::from(self.hashes));
        short_cycles / steps + 2.0 * overlap * keys / (steps * steps)
    }

    /// Probe `i` is `a + i * b`, so it reaches only the first `(i + 1) * 2^32` bits.
    fn reach(self) -> u64 {
        self.bits.min(u64::from(self.hashes) * HASH_RANGE)
    }

    /// Shows `visit` the regions that a key probes, for hash pairs on a Fibonacci lattice.
    fn for_sample_keys(self, mut visit: impl FnMut(&mut dyn Iterator<Item = usize>)) {
        let (bits, region_bits) = (self.bits.max(1), self.region_bits().max(1));
        let hash_at = |point: u64| (2 * point + 1) * (HASH_RANGE / 2) / SAMPLES;
        for sample in 0..SAMPLES {
            let (a, b) = (hash_at(sample), hash_at(sample * SAMPLE_STRIDE % SAMPLES));
            visit(&mut (0..u64::from(self.hashes)).map(|probe| ((a + probe * b) % bits / region_bits) as usize));
        }
    }
}

/// Neighbouring Fibonacci numbers, which cover the square of hash pairs most evenly.
const SAMPLES: u64 = 10_946;
const SAMPLE_STRIDE: u64 = 6_765;

fn totient(number: u64) -> usize {
    let coprime = |&other: &u64| {
        let (mut a, mut b) = (number, other);
        while b != 0 {
            (a, b) = (b, a % b);
        }
        a == 1
    };
    (0..number).filter(coprime).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_product_rounds_as_long_double_does() {
        assert_eq!(LibbloomSize::new(113_117_982, 0.01).bits, 1_084_242_460);
    }

    /// The rates were measured on libbloom; the last two at 1/1024 scale.
    #[test]
    fn the_model_fits_measured_rates() {
        let measured = [
            (1_000_000, 1e-2, 1.00e-2),
            (1000, 1e-6, 3.8e-5),
            (5000, 1e-15, 2.4e-6),
            (500_000, 1e-10, 2.8e-8),
            (2_000_000_000, 1e-2, 3.0e-2),
            (4_000_000_000, 1e-2, 0.16),
        ];
        for (entries, error, rate) in measured {
            let size = LibbloomSize::new(entries, error);
            let model = Spread::new(size.bits, size.hashes as u8).expected_rate(entries.into());
            // 2.8e-8 rests on 42 hits, so it is good to 15% (one standard deviation).
            let noise = if entries == 500_000 { 0.3 } else { 0.06 };
            assert!((model / rate - 1.0).abs() < noise, "{entries} at {error}: {model} for {rate}");
        }
    }
}
