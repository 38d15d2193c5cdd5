//! A request for a filter.

use crate::plan::Request;
use crate::{Error, Kind, Plan, kind};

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
pub struct Params(Request);

impl Params {
    /// Nothing is known yet but the kind.
    pub fn new(kind: Kind) -> Self {
        Self(Request { kind, ..Request::default() })
    }

    /// The number of distinct keys to hold. A classic filter holds under 2^32.
    pub fn entries(self, entries: u64) -> Self {
        Self(Request { entries: Some(entries), ..self.0 })
    }

    /// The false-positive rate at capacity, between 0 and 1.
    pub fn error(self, error: f64) -> Self {
        Self(Request { error: Some(error), ..self.0 })
    }

    /// The size of the array. It is rounded up to whole blocks: 256 bits, or 1,024 if counting.
    /// A counting filter's spill table comes on top.
    pub fn bits(self, bits: u64) -> Self {
        Self(Request { bits: Some(bits), ..self.0 })
    }

    /// The bits that a key sets: at most 255, and a multiple of 8 unless classic. If counting, the
    /// least bits that a key takes; the plan has 16, 32, 64 or 128.
    pub fn hashes(self, hashes: u32) -> Self {
        Self(Request { hashes: Some(hashes), ..self.0 })
    }

    /// Changes which cells keys get; not for classic filters. The default is 0.
    ///
    /// Each seed has other false positives, and none is weak. The hash is not cryptographic: a
    /// secret seed is no proof against an attacker, and a stored filter reveals it.
    pub fn seed(self, seed: u64) -> Self {
        Self(Request { seed, ..self.0 })
    }

    /// Makes a window a timed one: see [`Filter::timed`](crate::Filter::timed). It is below 2^56.
    pub fn span(self, span: u64) -> Self {
        Self(Request { span, ..self.0 })
    }

    /// Completes the parameters from two of entries, error and bits, or from bits and hashes.
    ///
    /// # Errors
    /// [`Error::OutOfRange`], [`Error::Underspecified`], [`Error::Contradiction`],
    /// [`Error::Unreachable`], [`Error::TooLarge`], or [`Error::WrongKind`] for a classic seed.
    pub fn plan(&self) -> Result<Plan, Error> {
        kind::solve(&self.0)
    }
}
