//! A request for a filter.

use super::Kind;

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

    /// The size of the array. It is rounded up to whole blocks: 256 bits, or 1,024 if counting.
    pub fn bits(self, bits: u64) -> Self {
        Self { bits: Some(bits), ..self }
    }

    /// The bits that a key sets: at most 255, and a multiple of 8 unless classic. If counting, the
    /// least bits that a key takes; the plan has 16, 32, 64 or 128.
    pub fn hashes(self, hashes: u32) -> Self {
        Self { hashes: Some(hashes), ..self }
    }

    /// Changes which cells keys get; not for classic filters. The default is 0.
    ///
    /// Each seed has other false positives, and none is weak. The hash is not cryptographic: a
    /// secret seed is no proof against an attacker, and a stored filter reveals it.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }
}
