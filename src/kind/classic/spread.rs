//! The rate that libbloom's probes really give.

use libm::{exp, expm1, log1p};

use crate::kind::textbook::power;

/// Up to this size the probes are spread evenly enough to ignore where the set bits lie.
const EVEN_BITS: u64 = 1 << 28;
/// Above [`EVEN_BITS`], the array is modelled as this many regions, each with a fill of its own.
pub const REGIONS: usize = 128;
/// The range of each of the two hashes.
const HASH_RANGE: u64 = 1 << 32;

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
                *fill = -expm1(-*fill / self.bits_in(region).max(1) as f64);
            }
            return self.rate(&fills, keys);
        }
        let load = -hashes * keys * log1p(-1.0 / bits);
        let empty = exp(-load);
        fills[0] = -expm1(-load);
        // The fill of a small array varies, and its k-th power gains more than it loses by that.
        let variance = (empty * (fills[0] - load * empty)).max(0.0) / (bits * fills[0] * fills[0]);
        (self.rate(&fills, keys) * exp(variance * hashes * (hashes - 1.0) / 2.0)).min(1.0)
    }

    /// The rate of an array whose regions have these fills, from `keys` keys.
    pub fn rate(self, fills: &[f64; REGIONS], keys: f64) -> f64 {
        if self.bits <= EVEN_BITS {
            return (power(fills[0], self.hashes) + self.floor(fills[0], keys)).min(1.0);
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
        let short_cycles: f64 = cycles.map(|cycle| totient(cycle) as f64 * power(fill, cycle as u8)).sum();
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
    use crate::kind::classic::model::LibbloomSize;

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
