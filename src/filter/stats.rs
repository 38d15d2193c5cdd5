//! What a filter's contents say about it.

use super::Filter;
use crate::Kind;
use crate::probe::census::{self, BlockCensus};
use crate::sizing::blocks::{self, LANES, Layout};
use crate::sizing::classic::{REGIONS, Spread};

/// From this rate on, a filter rejects next to nothing.
const SATURATED_RATE: f64 = 0.999;

/// A filter as it stands now. [`Filter::plan`] has its kind and size.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Stats {
    /// The share of bits or counters that are not zero.
    pub fill: f64,
    /// An estimate of the distinct keys; within 2% at capacity from 100,000 entries up.
    pub keys: f64,
    /// The chance that a key never added checks as present.
    pub error: f64,
    /// Whether `keys` is above the capacity by more than its own noise.
    pub overfull: bool,
    /// Whether nearly every key checks as present. `keys` is then only a lower bound.
    pub saturated: bool,
}

impl<A> Filter<'_, A> {
    /// Reads the whole array once.
    ///
    /// ```
    /// let filter = bloom::Filter::blocked(1000, 0.01)?;
    /// for key in 0..2000_u32 {
    ///     filter.add(key.to_le_bytes());
    /// }
    /// let stats = filter.stats();
    /// assert!(stats.overfull && stats.error > 0.05);
    /// # Ok::<(), bloom::Error>(())
    /// ```
    pub fn stats(&self) -> Stats {
        let cells = self.memory.cells();
        let (fill, keys, error) = match self.plan.kind {
            Kind::Classic => self.measure_classic(),
            Kind::Blocked => self.measure_blocks(Layout::BLOCKED, census::of_blocked(cells)),
            Kind::Counting => self.measure_blocks(Layout::COUNTING, census::of_counting(cells)),
        };
        let (capacity, saturated) = (self.plan.entries as f64, error >= SATURATED_RATE);
        let too_many = keys > capacity + (0.02 * capacity).max(3.0 * capacity.sqrt());
        Stats { fill, keys, error, overfull: capacity > 0.0 && too_many, saturated }
    }

    fn measure_classic(&self) -> (f64, f64, f64) {
        let spread = Spread::new(self.plan.bits, self.plan.hashes);
        let (mut fills, mut set_bits, mut probes) = ([0.0; REGIONS], 0, 0.0);
        for (region, fill) in fills.iter_mut().enumerate().take_while(|(region, _)| spread.bits_in(*region) > 0) {
            let bits = spread.bits_in(region);
            let set = census::of_bits(
                self.memory.cells().part(region * (spread.region_bits() / 8) as usize, usize::MAX),
                bits,
            );
            *fill = set as f64 / bits as f64;
            set_bits += set;
            probes += draws_to_fill(set as f64, bits as f64);
        }
        let keys = probes / f64::from(self.plan.hashes);
        (set_bits as f64 / self.plan.bits as f64, keys, spread.rate(&fills, keys))
    }

    fn measure_blocks(&self, layout: Layout, census: BlockCensus) -> (f64, f64, f64) {
        let block_count = (self.plan.bits / layout.block_bits) as f64;
        let (cells, rounds) = (block_count * layout.cells_per_block(), self.plan.hashes / LANES);
        let keys = draws_to_fill(census.set_cells as f64, cells) / f64::from(self.plan.hashes);
        let picks = block_count * f64::from(layout.cells_per_lane).powi(LANES.into());
        let one_round = census.passing_picks / picks + keys * f64::from(rounds) / block_count * blocks::SAME_CELLS;
        let error = one_round.powi(rounds.into()) + blocks::collision_rate(keys, self.plan.secret.is_wide());
        (census.set_cells as f64 / cells, keys, error.min(1.0))
    }
}

/// How many random draws it takes, on average, to hit `set` of `cells` cells.
fn draws_to_fill(set: f64, cells: f64) -> f64 {
    // A full array counts as half a cell short, which keeps the estimate finite.
    cells * -(-set.min(cells - 0.5) / cells).ln_1p()
}
