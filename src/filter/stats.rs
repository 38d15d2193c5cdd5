//! What a filter's contents say about it.

use super::Filter;
use crate::kind::{Estimate, Layout, with_layout};

/// A rate this many times the request is no accident of the keys.
const CLEAR_MISS: f64 = 1.25;
/// From this rate on, a filter rejects next to nothing.
const SATURATED_RATE: f64 = 0.999;

/// A filter as it stands now. [`Filter::plan`] has its kind and size.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Stats {
    /// The size of the array, with all that it has grown by.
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
    /// Whether `error` clearly misses the request, or the keys of a filter with a fixed capacity clearly exceed that.
    pub overfull: bool,
    /// Whether nearly every key checks as present. `keys` is then only a lower bound.
    pub saturated: bool,
    /// False if the keys were read from bytes that no checksum vouched for: a file of libbloom's, a live file that a
    /// crash had left or that was open already, or one whose checksum was skipped.
    pub verified: bool,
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
        let overfull =
            now.error > CLEAR_MISS * self.plan.error || with_layout!(self.plan, |L| L::is_overfull(self.parts(), &now));
        let Estimate { fill, keys, error } = now;
        Stats {
            bytes: self.chunks().bytes(),
            fill,
            keys,
            error,
            overfull,
            verified: self.memory.is_verified(),
            saturated: error >= SATURATED_RATE,
        }
    }
}
