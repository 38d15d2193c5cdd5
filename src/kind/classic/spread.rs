//! The rate that libbloom's probes really give.

use libm::{exp, expm1, log1p};

use crate::array::fastrange;
use crate::kind::textbook::power;

/// Up to this size the probes are spread evenly enough to ignore where the set bits lie.
pub const EVEN_BITS: u64 = 1 << 28;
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
            let samples =
                self.for_sample_keys(PLAN_PROBES, 0.25, |regions| regions.for_each(|region| fills[region] += keys));
            for (region, fill) in fills.iter_mut().enumerate() {
                *fill = -expm1(-*fill / samples / self.bits_in(region).max(1) as f64);
            }
            return self.rate(&fills, keys, PLAN_PROBES);
        }
        let load = -hashes * keys * log1p(-1.0 / bits.max(1.0 + f64::EPSILON));
        let empty = exp(-load);
        fills[0] = -expm1(-load);
        // The fill of a small array varies, and its k-th power gains more than it loses by that.
        let variance = (empty * (fills[0] - load * empty)).max(0.0) / (bits * fills[0] * fills[0]);
        (self.rate(&fills, keys, PLAN_PROBES) * exp((variance * hashes * (hashes - 1.0) / 2.0).min(700.0))).min(1.0)
    }

    /// The rate of an array whose regions have these fills, from `keys` keys.
    pub fn rate(self, fills: &[f64; REGIONS], keys: f64, probes: u64) -> f64 {
        if self.bits <= EVEN_BITS {
            return (power(fills[0], self.hashes) + self.floor(fills[0], keys)).min(1.0);
        }
        let (mut rate, mut fill) = (0.0, 0.0);
        let samples = self.for_sample_keys(probes, 0.75, |regions| {
            let met = regions.map(|region| fills[region]);
            rate += met.inspect(|met| fill += met).product::<f64>();
        });
        let mean_fill = fill / (samples * f64::from(self.hashes));
        (rate / samples + self.floor(mean_fill, keys)).min(1.0)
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
        let overlap = ((1.0 + fill) / (1.0 - fill).max(f64::EPSILON)).min(2.0 * f64::from(self.hashes));
        short_cycles / steps + 2.0 * overlap * keys / (steps * steps)
    }

    /// Probe `i` is `a + i * b`, so it reaches only the first `(i + 1) * 2^32` bits.
    fn reach(self) -> u64 {
        self.bits.min(u64::from(self.hashes) * HASH_RANGE)
    }

    /// Shows `visit` the regions that a key probes, for keys on a Fibonacci lattice, which covers the
    /// square of `a` and `b` most evenly. There are about `probes` in all. Lattices with another `shift`
    /// have other keys.
    fn for_sample_keys(self, probes: u64, shift: f64, mut visit: impl FnMut(Regions)) -> f64 {
        let (mut stride, mut samples) = (34, 55_u64);
        while (samples + stride) * u64::from(self.hashes.max(1)) <= probes {
            (stride, samples) = (samples, samples + stride);
        }
        let scale = HASH_RANGE as f64 / samples as f64 / self.bits as f64;
        // A place in the array, as a binary fraction of it.
        let place = |point: u64| (((point as f64 + shift) * scale * (1_u64 << 52) as f64) as i64 as u64) << 12;
        let regions = (self.bits as f64 / self.region_bits().max(1) as f64 * 65536.0) as u64;
        for sample in 0..samples {
            visit(Regions {
                place: place(sample),
                step: place(sample * stride % samples.max(1)),
                regions,
                left: self.hashes,
            });
        }
        samples as f64
    }
}

/// How many probes a plan samples, and how many an estimate does. A plan takes some twenty rates.
const PLAN_PROBES: u64 = 24_000;
pub const ESTIMATE_PROBES: u64 = 250_000;

/// The regions that one key probes.
struct Regions {
    place: u64,
    step: u64,
    /// How many the whole array would have, times 2^16.
    regions: u64,
    left: u8,
}

impl Iterator for Regions {
    type Item = usize;

    fn next(&mut self) -> Option<usize> {
        self.left = self.left.checked_sub(1)?;
        let region = (fastrange(self.place, self.regions) >> 16) as usize;
        self.place = self.place.wrapping_add(self.step);
        Some(region.min(REGIONS - 1))
    }
}

fn totient(number: u64) -> u64 {
    let (mut count, mut rest) = (number, number);
    for factor in 2..=number {
        if rest.is_multiple_of(factor) {
            count -= count / factor;
            while rest.is_multiple_of(factor) {
                rest /= factor;
            }
        }
    }
    count
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::LibbloomSize;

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
