//! Works out whichever of entries, error, bits and hashes are missing.

use try_lock::TryLock;

use super::blocks::{self, Layout};
use super::model::{MOST_BITS, Model};
use super::{Kind, Plan, is_probability};
use crate::Error;
use crate::hash::fold::Secret;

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
        let remembered = LAST.try_lock().and_then(|last| *last).filter(|(last, _)| *last == request);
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
                secret: Secret::new(self.seed, plan.error < blocks::least_error(plan.entries, false)),
                ..plan
            }),
        }
    }

    fn solve(&self) -> Result<Plan, Error> {
        let model = Model(Layout::of(self.kind));
        let hashes = self.hashes.map(|hashes| model.checked_hashes(hashes)).transpose()?;
        if self.entries == Some(0) || self.bits == Some(0) || self.error.is_some_and(|error| !is_probability(error)) {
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
