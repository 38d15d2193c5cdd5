//! Works out whichever of entries, error, bits and hashes are missing.

use std::f64::consts::LN_2;

use try_lock::TryLock;

use super::blocks::{self, AIMED_DEVIATIONS, LEAST_DEVIATIONS, LANES, Layout, MOST_ROUNDS};
use super::classic::{LibbloomSize, Spread};
use super::{Kind, Plan, is_probability};
use crate::Error;
use crate::hash::fold::Secret;

/// 128 TiB: all that a 48-bit address space leaves a process.
const MOST_BITS: u64 = 1 << 50;
/// A classic plan may miss its error by this factor, as libbloom's own sizes do at 0.1.
const CLASSIC_TOLERANCE: f64 = 1.05;
/// Past this factor, enlarging a classic filter is no kindness: a blocked one needs about 1.2.
const CLASSIC_MOST_GROWTH: u64 = 16;
/// Each round costs a cache line, so rounds are saved up to this many times the textbook's cells.
const CELL_BUDGET: f64 = 1.24;
/// A small filter gives up some of its allowance for unlucky keys, if that brings it within this factor.
const LEAN_CELLS: f64 = 1.12;

/// What is known about a filter to be made. [`Params::plan`] works out the rest.
///
/// ```
/// use bloom::{Kind, Params};
///
/// let plan = Params::new(Kind::Classic).entries(1_000_000).error(0.01).hashes(3).plan()?;
/// assert_eq!(plan.bits(), 12_364_167);
///
/// let one_mebibyte = Params::new(Kind::Blocked).bits(8 << 20).error(0.01).plan()?;
/// assert!(one_mebibyte.entries() > 790_000);
/// # Ok::<(), bloom::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[must_use]
pub struct Params {
    pub(crate) kind: Kind,
    pub(crate) entries: Option<u64>,
    pub(crate) error: Option<f64>,
    pub(crate) bits: Option<u64>,
    pub(crate) hashes: Option<u32>,
    pub(crate) seed: u64,
}

impl Params {
    /// Nothing is known yet but the kind.
    pub fn new(kind: Kind) -> Self {
        Self { kind, ..Self::default() }
    }

    /// The number of distinct keys to hold. A classic filter holds under 2^32.
    pub fn entries(self, entries: u64) -> Self {
        Self { entries: Some(entries), ..self }
    }

    /// The false-positive rate at capacity, between 0 and 1.
    pub fn error(self, error: f64) -> Self {
        Self { error: Some(error), ..self }
    }

    /// The size of the array. It is rounded up to whole blocks: 256 bits, or 512 if counting.
    pub fn bits(self, bits: u64) -> Self {
        Self { bits: Some(bits), ..self }
    }

    /// The cells that a key touches: at most 255, and a multiple of 8 unless classic.
    pub fn hashes(self, hashes: u32) -> Self {
        Self { hashes: Some(hashes), ..self }
    }

    /// Changes which cells keys get; not for classic filters. The default is 0.
    ///
    /// A random, secret seed keeps strangers from preparing false positives offline. The hash is
    /// not cryptographic: whoever can try many keys still finds some, and a stored filter reveals it.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Completes the parameters from two of entries, error and bits, or from bits and hashes.
    ///
    /// # Errors
    /// [`Error::OutOfRange`], [`Error::Underspecified`], [`Error::Contradiction`],
    /// [`Error::Unreachable`], [`Error::TooLarge`], or [`Error::WrongKind`] for a classic seed.
    pub fn plan(&self) -> Result<Plan, Error> {
        // Solving takes microseconds, and programs make many small filters alike. Nobody waits for
        // this lock, so neither a fork nor a signal can jam it.
        static LAST: TryLock<Option<(Params, Plan)>> = TryLock::new(None);
        let request = Self { seed: 0, ..*self };
        let remembered =
            LAST.try_lock().and_then(|last| *last).filter(|(last, _)| *last == request);
        let plan = match remembered {
            Some((_, plan)) => plan,
            None => {
                let plan = request.solve()?;
                if let Some(mut last) = LAST.try_lock() {
                    *last = Some((request, plan));
                }
                plan
            }
        };
        match self.kind {
            Kind::Classic if self.seed != 0 => Err(Error::WrongKind),
            Kind::Classic => Ok(plan),
            _ => Ok(Plan {
                secret: Secret::new(
                    self.seed,
                    plan.error < blocks::least_error(plan.entries, false),
                ),
                ..plan
            }),
        }
    }

    fn solve(&self) -> Result<Plan, Error> {
        let model = Model(Layout::of(self.kind));
        let hashes = self.hashes.map(|hashes| model.checked_hashes(hashes)).transpose()?;
        if self.entries == Some(0)
            || self.bits == Some(0)
            || self.error.is_some_and(|error| !is_probability(error))
        {
            return Err(Error::OutOfRange);
        }
        if self.entries > Some(model.most_entries()) || self.bits > Some(MOST_BITS) {
            return Err(Error::TooLarge);
        }
        let bits = self.bits.map(|bits| bits.div_ceil(model.unit()) * model.unit());
        let (entries, bits, hashes) = match (self.entries, self.error, bits, hashes) {
            (Some(entries), error, Some(bits), _) => {
                (entries, bits, hashes.unwrap_or_else(|| model.hashes_for(entries, bits, error)))
            }
            (Some(entries), Some(error), None, _) => {
                let (bits, hashes) = model.size_for(entries, error, hashes)?;
                (entries, bits, hashes)
            }
            (None, Some(error), Some(bits), _) => {
                let (entries, hashes) = model.capacity_of(bits, error, hashes);
                (entries.max(1), bits, hashes)
            }
            (None, None, Some(bits), Some(hashes)) => (model.half_full(bits, hashes), bits, hashes),
            _ => return Err(Error::Underspecified),
        };
        let error = self.error.unwrap_or_else(|| model.rate(entries, bits, hashes));
        if error >= 1.0 || !model.keeps(error, entries, bits, hashes) {
            return Err(Error::Contradiction);
        }
        Ok(Plan::new(self.kind, entries, error, bits, hashes, Secret::NONE))
    }
}

/// The maths of one kind: classic if it has no layout of blocks.
#[derive(Clone, Copy)]
struct Model(Option<Layout>);

impl Model {
    fn rate(self, entries: u64, bits: u64, hashes: u8) -> f64 {
        match self.0 {
            Some(layout) => layout.rate_bound(entries, bits / self.unit(), hashes / LANES, AIMED_DEVIATIONS),
            None => Spread::new(bits, hashes).expected_rate(entries),
        }
    }

    /// Sizes are multiples of this many bits.
    fn unit(self) -> u64 {
        self.0.map_or(1, |layout| layout.block_bits).max(1)
    }

    fn cells_per_unit(self) -> f64 {
        self.0.map_or(1.0, Layout::cells_per_block)
    }

    fn cells_in(self, bits: u64) -> f64 {
        (bits / self.unit()) as f64 * self.cells_per_unit()
    }

    /// Whether a size is good enough. That asks a little less than what sizing aims for.
    fn keeps(self, error: f64, entries: u64, bits: u64, hashes: u8) -> bool {
        match self.0 {
            Some(layout) => layout.rate_bound(entries, bits / self.unit(), hashes / LANES, LEAST_DEVIATIONS) <= error,
            None => self.rate(entries, bits, hashes) <= error * CLASSIC_TOLERANCE,
        }
    }

    fn most_entries(self) -> u64 {
        if self.0.is_some() { MOST_BITS } else { u32::MAX.into() }
    }

    fn checked_hashes(self, hashes: u32) -> Result<u8, Error> {
        let fits = |&hashes: &u8| hashes > 0 && (self.0.is_none() || hashes.is_multiple_of(LANES));
        u8::try_from(hashes).ok().filter(fits).ok_or(Error::OutOfRange)
    }

    /// The entries that set half of the cells, for which `hashes` is the best choice.
    fn half_full(self, bits: u64, hashes: u8) -> u64 {
        ((self.cells_in(bits) * LN_2 / f64::from(hashes)) as u64).min(self.most_entries()).max(1)
    }

    fn hashes_for(self, entries: u64, bits: u64, error: Option<f64>) -> u8 {
        let rate = |hashes| self.rate(entries, bits, hashes);
        match self.0 {
            Some(_) => fewest_rounds(1, rate, |rate| error.is_some_and(|error| rate <= error)).1,
            // Past 64, the floor of double hashing is all that is left of the rate.
            None => ((bits as f64 / entries as f64 * LN_2).round() as u8).clamp(1, 64),
        }
    }

    fn capacity_of(self, bits: u64, error: f64, hashes: Option<u8>) -> (u64, u8) {
        let capacity = |hashes: u8| {
            let textbook = ((self.cells_in(bits) / textbook_cells(error, hashes)) as u64)
                .min(self.most_entries())
                .max(1);
            if self.0.is_none() && self.keeps(error, textbook, bits, hashes) {
                return textbook;
            }
            least(1, textbook, |entries| self.rate(entries, bits, hashes) > error)
                .map_or(textbook, |too_many| too_many - 1)
        };
        let hashes = hashes.unwrap_or_else(|| match self.0 {
            Some(_) => {
                fewest_rounds(likely_rounds(error), |hashes| -(capacity(hashes) as f64), |_| false)
                    .1
            }
            None => LibbloomSize::new(1, error).hashes.clamp(1, 255) as u8,
        });
        (capacity(hashes), hashes)
    }

    fn size_for(self, entries: u64, error: f64, hashes: Option<u8>) -> Result<(u64, u8), Error> {
        if self.0.is_none() {
            return self.classic_size_for(entries, error, hashes);
        }
        if error < blocks::least_error(entries, true) {
            return Err(Error::Unreachable);
        }
        let size = |hashes: u8| {
            let textbook =
                (entries as f64 * textbook_cells(error, hashes) / self.cells_per_unit()) as u64;
            let fits = |blocks| self.rate(entries, blocks * self.unit(), hashes) <= error;
            least(textbook.max(1), MOST_BITS / self.unit(), fits)
                .map_or(u64::MAX, |blocks| blocks * self.unit())
        };
        let ideal = entries as f64 * -error.ln() / (LN_2 * LN_2);
        let (bits, hashes) = match hashes {
            Some(hashes) => (size(hashes), hashes),
            None => fewest_rounds(likely_rounds(error), size, |bits| self.cells_in(bits) <= CELL_BUDGET * ideal),
        };
        if bits > MOST_BITS {
            return Err(Error::TooLarge);
        }
        let lean = (LEAN_CELLS * ideal / self.cells_per_unit()) as u64 * self.unit();
        Ok((if (1..bits).contains(&lean) && self.keeps(error, entries, lean, hashes) { lean } else { bits }, hashes))
    }

    /// libbloom's size, or the textbook's for chosen hashes; enlarged if its real rate is too high.
    fn classic_size_for(
        self,
        entries: u64,
        error: f64,
        hashes: Option<u8>,
    ) -> Result<(u64, u8), Error> {
        let (bits, hashes) = match hashes {
            Some(hashes) => {
                (((entries as f64 * textbook_cells(error, hashes)).ceil() as u64).max(1), hashes)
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
        let most = (bits * CLASSIC_MOST_GROWTH).clamp(1 << 16, MOST_BITS);
        let enlarged = least(bits, most, |bits| self.rate(entries, bits, hashes) <= error);
        Ok((enlarged.ok_or(Error::Unreachable)?, hashes))
    }
}

/// The cells for each key that an ideal filter needs. No real one does with fewer.
fn textbook_cells(error: f64, hashes: u8) -> f64 {
    let hashes = f64::from(hashes);
    -hashes / (-(error.ln() / hashes).exp()).ln_1p()
}

/// Where the search for rounds starts: a round that must reach under 1e-4 wastes over 35% of its memory.
fn likely_rounds(error: f64) -> u8 {
    ((error.ln() / 1e-4_f64.ln()).ceil() as u8).clamp(1, MOST_ROUNDS)
}

/// Adds rounds until the cost is good enough or stops falling. Returns the cost and the hashes.
fn fewest_rounds<C: PartialOrd + Copy>(
    first: u8,
    cost: impl Fn(u8) -> C,
    good_enough: impl Fn(C) -> bool,
) -> (C, u8) {
    let mut best = (cost(first * LANES), first * LANES);
    while !good_enough(best.0) && best.1 < MOST_ROUNDS * LANES {
        let next = (cost(best.1 + LANES), best.1 + LANES);
        if next.0 >= best.0 {
            break;
        }
        best = next;
    }
    best
}

/// The least number in `low..=high` for which `holds`, given that it holds from there on.
fn least(mut low: u64, high: u64, holds: impl Fn(u64) -> bool) -> Option<u64> {
    // The answer is mostly near `low`, so gallop before bisecting.
    let mut found = low.min(high);
    while !holds(found) {
        if found >= high {
            return None;
        }
        (low, found) = (found + 1, (found + found / 4 + 1).min(high));
    }
    while low < found {
        let middle = low.midpoint(found);
        if holds(middle) { found = middle } else { low = middle + 1 }
    }
    Some(found)
}
