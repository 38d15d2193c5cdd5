//! What a filter's contents say about it.

use super::Filter;
use crate::kind::{Estimate, Layout, with_layout};

/// From this rate on, a filter rejects next to nothing.
const SATURATED_RATE: f64 = 0.999;

/// A filter as it stands now. [`Filter::plan`] has its kind and size.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Stats {
    /// The size of the array, with all that a growing filter has added to it.
    pub bytes: usize,
    /// The share of bits or cells that are in use.
    pub fill: f64,
    /// An estimate of the distinct keys; within 2% at capacity from 100,000 entries up. That does
    /// not hold after an intersection, which leaves bits of keys that it dropped: the estimate can
    /// then be most of the capacity with no key left. Nor does it hold for a saturated filter,
    /// or for a window, which counts a renewed key again.
    pub keys: f64,
    /// The chance that a key never added checks as present.
    pub error: f64,
    /// Whether `keys` is above the capacity by more than its own noise. A growing filter is so
    /// only if memory ran out and it misses its error, and a window never.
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
        let now = with_layout!(self.plan, |L| L::estimate(self.parts()));
        let (overfull, Estimate { fill, keys, error }) =
            (with_layout!(self.plan, |L| L::is_overfull(&self.plan, &now)), now);
        Stats { bytes: self.chunks().bytes(), fill, keys, error, overfull, saturated: error >= SATURATED_RATE }
    }
}
