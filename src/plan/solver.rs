//! Works out whichever of entries, error, bits and hashes are missing.

use super::{Kind, Plan, is_probability};
use crate::Error;
use crate::hash::least_error;

/// 128 TiB: all that a 48-bit address space leaves a process.
pub const MOST_BITS: u64 = 1 << 50;

/// A header has seven bytes for it. In nanoseconds that is over two years.
const LONGEST_SPAN: u64 = (1 << 56) - 1;

/// How entries, error, bits and hashes relate in one kind of filter.
pub trait Model: Copy {
    /// Sizes are multiples of this.
    fn unit_bits(self, hashes: u8) -> u64;
    /// What the array has in front of its `bits`.
    fn spill_bytes(self, _bits: u64, _hashes: u8) -> usize {
        0
    }
    /// A search stops when it knows this many bits of its answer.
    fn precision(self, _bits: u64) -> u32 {
        u64::BITS
    }
    fn most_entries(self) -> u64 {
        MOST_BITS
    }
    /// How many keys the hash must keep apart.
    fn keys_for_hash(self, entries: u64) -> u64 {
        entries
    }
    /// `None` if the kind cannot have that many.
    fn checked_hashes(self, hashes: u8) -> Option<u8>;
    /// The false-positive rate at `entries` keys.
    fn rate(self, entries: u64, bits: u64, hashes: u8) -> f64;
    /// Whether a size is good enough. That may ask a little less than what sizing aims for.
    fn keeps(self, error: f64, entries: u64, bits: u64, hashes: u8) -> bool {
        self.rate(entries, bits, hashes) <= error
    }
    /// The bits and hashes for these entries.
    fn size_for(self, entries: u64, error: f64, hashes: Option<u8>) -> Result<(u64, u8), Error>;
    /// The entries and hashes for these bits.
    fn capacity_of(self, bits: u64, error: f64, hashes: Option<u8>) -> (u64, u8);
    fn hashes_for(self, entries: u64, bits: u64, error: Option<f64>, hashes: Option<u8>) -> u8;
    /// The entries for which `hashes` is the best choice.
    fn best_capacity(self, bits: u64, hashes: u8) -> u64;
}

/// What is known about a filter to be made.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Request {
    pub kind: Kind,
    pub entries: Option<u64>,
    pub error: Option<f64>,
    pub bits: Option<u64>,
    pub hashes: Option<u32>,
    pub seed: u64,
    pub span: u64,
}

impl Request {
    pub fn solve(&self, model: impl Model) -> Result<Plan, Error> {
        let hashes = self
            .hashes
            .map(|hashes| {
                u8::try_from(hashes).ok().and_then(|hashes| model.checked_hashes(hashes)).ok_or(Error::OutOfRange)
            })
            .transpose()?;
        if self.entries == Some(0) || self.bits == Some(0) || self.error.is_some_and(|error| !is_probability(error)) {
            return Err(Error::OutOfRange);
        }
        if self.span > LONGEST_SPAN || self.span != 0 && self.kind != Kind::Window {
            return Err(Error::OutOfRange);
        }
        if self.entries > Some(model.most_entries()) || self.bits > Some(MOST_BITS) {
            return Err(Error::TooLarge);
        }
        let whole = |bits: u64, hashes| bits.div_ceil(model.unit_bits(hashes).max(1)) * model.unit_bits(hashes);
        let bits = self.bits.map(|bits| whole(bits, hashes.unwrap_or(0)));
        let (entries, bits, hashes) = match (self.entries, self.error, bits, hashes) {
            (Some(entries), error, Some(bits), _) => (entries, bits, model.hashes_for(entries, bits, error, hashes)),
            (Some(entries), Some(error), None, _) => {
                let (bits, hashes) = model.size_for(entries, error, hashes)?;
                (entries, bits, hashes)
            }
            (None, Some(error), Some(bits), _) => {
                let (entries, hashes) = model.capacity_of(bits, error, hashes);
                (entries.max(1), bits, hashes)
            }
            (None, None, Some(bits), Some(hashes)) => (model.best_capacity(bits, hashes), bits, hashes),
            _ => return Err(Error::Underspecified),
        };
        let bits = whole(bits, hashes);
        let error = self.error.unwrap_or_else(|| model.rate(entries, bits, hashes));
        if error >= 1.0 || !model.keeps(error, entries, bits, hashes) {
            return Err(Error::Contradiction);
        }
        let plan = Plan::new(self.kind, entries, error, bits, hashes);
        let plan =
            Plan { bytes: plan.bytes.saturating_add(model.spill_bytes(bits, hashes)), ..plan }.if_addressable()?;
        let hash_bits = if error < least_error(model.keys_for_hash(entries), 64) { 128 } else { 64 };
        match (plan.is_native(), self.seed) {
            (true, seed) => Ok(Plan { seed, hash_bits, span: self.span, ..plan }),
            (false, 0) => Ok(plan),
            (false, _) => Err(Error::WrongKind),
        }
    }
}

/// The least number in `low..=high` for which `holds`, given that it holds from there on. It may be
/// too large by one part in `2^precision`.
pub fn least(low: u64, high: u64, precision: u32, holds: impl Fn(u64) -> bool) -> Option<u64> {
    search(low, high, precision, &holds)
}

#[inline(never)]
fn search(mut low: u64, high: u64, precision: u32, holds: &dyn Fn(u64) -> bool) -> Option<u64> {
    // The answer is mostly near `low`.
    let mut found = (low + low / 4 + 1).min(high);
    if !holds(found) {
        (low, found) = (found + 1, Some(high).filter(|&high| high > found && holds(high))?);
    }
    while low + found.unbounded_shr(precision) < found {
        // Halves the range, or its logarithm while it is wide.
        let middle = low.midpoint(found).min(low.max(1).saturating_mul((found / low.max(1)).isqrt().max(2)));
        if holds(middle) { found = middle } else { low = middle + 1 }
    }
    Some(found)
}
