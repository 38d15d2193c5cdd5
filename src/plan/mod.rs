//! What defines a filter, and the solver that works it out from a part.

mod libbloom;
mod solver;

pub use libbloom::LibbloomSize;
pub use solver::{MOST_BITS, Model, Request, least};

use crate::Error;
use crate::array::footprint;

/// The kinds of filter.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, zerocopy::TryFromBytes)]
#[non_exhaustive]
#[repr(u8)]
pub enum Kind {
    /// Touches one cache line a key at 1% error, and keeps any requested error.
    #[default]
    Blocked = 0,
    /// Counts each key, so that keys can be removed.
    Counting = 1,
    /// libbloom 2.0's bits, answers and files.
    Classic = 2,
    /// Grows with its keys, and keeps the error at every size. `entries` is a first guess.
    Growing = 3,
    /// Holds the keys of the last `entries` adds, or with a [`span`](crate::Params::span) those of the latest time.
    Window = 4,
}

impl Kind {
    /// The kind with this number, which is the same in files and in C.
    pub(crate) fn from_code(code: u8) -> Option<Self> {
        zerocopy::try_transmute!(code).ok()
    }
}

/// The version of the hash and the cells. Format 3 has those of version 2.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Version {
    One = 1,
    Two = 2,
}

/// Everything that defines a filter, apart from its contents. [`Params::plan`](crate::Params::plan) makes one.
#[derive(Clone, Copy, PartialEq)]
pub struct Plan {
    pub(crate) kind: Kind,
    pub(crate) entries: u64,
    pub(crate) error: f64,
    pub(crate) bits: u64,
    pub(crate) bytes: usize,
    pub(crate) hashes: u8,
    /// In version 1, the secret that the seed became.
    pub(crate) seed: u64,
    /// 0 unless the filter is a timed window.
    pub(crate) span: u64,
    /// 64 or 128. 0 if classic.
    pub(crate) hash_bits: u8,
    pub(crate) version: Version,
    /// libbloom's `major` and `minor`, which its files carry and its merge compares.
    pub(crate) libbloom_version: [u8; 2],
    pub(crate) bits_per_entry: f64,
}

impl Plan {
    pub(crate) const LIBBLOOM_VERSION: [u8; 2] = [2, 0];
    /// What all classic plans have in common.
    pub(crate) const CLASSIC: Self = Self::new(Kind::Classic, 1, 0.0, 0, 0);

    #[inline]
    pub(crate) const fn new(kind: Kind, entries: u64, error: f64, bits: u64, hashes: u8) -> Self {
        let (bytes, bits_per_entry) = (saturated(bits.div_ceil(8)), bits as f64 / entries as f64);
        Self {
            kind,
            entries,
            error,
            bits,
            bytes,
            hashes,
            seed: 0,
            span: 0,
            hash_bits: 0,
            version: Version::Two,
            libbloom_version: Self::LIBBLOOM_VERSION,
            bits_per_entry,
        }
    }

    /// The classic filter that libbloom's `bloom_init2` makes.
    ///
    /// Its real rate misses very small errors; [`Params::plan`](crate::Params::plan) does not let that pass.
    ///
    /// # Errors
    /// [`Error::OutOfRange`] for under 1,000 entries, or an error that needs no bit or over 255 hashes.
    /// [`Error::TooLarge`] for an array beyond the address space.
    #[inline]
    pub fn libbloom(entries: u32, error: f64) -> Result<Self, Error> {
        // Before the logarithm, which would raise a floating-point exception.
        if entries < 1000 || !is_probability(error) {
            return Err(Error::OutOfRange);
        }
        let size = LibbloomSize::new(entries, error);
        match u8::try_from(size.hashes) {
            Ok(hashes @ 1..) if size.bits > 0 => Self {
                bits_per_entry: size.bits_per_entry,
                ..Self::new(Kind::Classic, entries.into(), error, size.bits, hashes)
            }
            .if_addressable(),
            _ => Err(Error::OutOfRange),
        }
    }

    /// Refuses an array beyond a 32-bit address space. On 64 bits, [`MOST_BITS`] and the length of a file bound it.
    #[inline]
    pub(crate) fn if_addressable(self) -> Result<Self, Error> {
        if usize::BITS < 64 && isize::try_from(self.bytes).is_err() { Err(Error::TooLarge) } else { Ok(self) }
    }

    pub(crate) fn with_bytes(&self, bytes: usize) -> Self {
        if bytes == self.bytes || self.kind == Kind::Counting {
            return Self { bytes, ..*self };
        }
        Self { bytes, bits: 8 * bytes as u64, bits_per_entry: 8.0 * bytes as f64 / self.entries as f64, ..*self }
    }

    /// The size of a counting filter's spill tables, which lie in front of its `bits`. It is 0 for our other kinds.
    #[inline(always)]
    pub(crate) fn spill_bytes(&self) -> usize {
        self.bytes.wrapping_sub((self.bits / 8) as usize)
    }

    /// Whether the filter is of one of our own kinds: seeded, in our file format, and on a cache line
    /// behind its header. A classic array is a bare `malloc` block, as libbloom's is.
    #[inline(always)]
    pub(crate) fn is_native(&self) -> bool {
        self.kind != Kind::Classic
    }

    /// Whether a key has the same cells in both. libbloom also compares what was asked for.
    pub(crate) fn combines_with(&self, other: &Self) -> bool {
        let layout =
            |plan: &Self| (plan.kind, plan.version, plan.bits, plan.hashes, plan.seed, plan.hash_bits, plan.span);
        let request = |plan: &Self| (plan.entries, plan.error, plan.bytes, plan.libbloom_version);
        layout(self) == layout(other) && (self.is_native() || request(self) == request(other))
    }

    /// How many bytes [`Filter::new_in`](crate::Filter::new_in) needs, at any alignment.
    pub fn memory_needed(&self) -> usize {
        footprint(self.bytes, true)
    }

    /// The kind of filter.
    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// The capacity: how many distinct keys the error holds for.
    pub fn entries(&self) -> u64 {
        self.entries
    }

    /// The false-positive rate at capacity.
    pub fn error(&self) -> f64 {
        self.error
    }

    /// How long a timed window keeps a key at least. It is 0 for any other filter.
    pub fn span(&self) -> u64 {
        self.span
    }

    /// The size of the array in bits, without a counting filter's spill table.
    pub fn bits(&self) -> u64 {
        self.bits
    }

    /// The size of the array in bytes. A growing filter starts with that; see [`Stats::bytes`](crate::Stats::bytes).
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// How many bits a key sets; if counting, how many it takes.
    pub fn hashes(&self) -> u8 {
        self.hashes
    }
}

/// Leaves out the seed, which may be a secret.
impl core::fmt::Debug for Plan {
    fn fmt(&self, formatter: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        formatter
            .debug_struct("Plan")
            .field("kind", &self.kind)
            .field("entries", &self.entries)
            .field("error", &self.error)
            .field("bits", &self.bits)
            .field("hashes", &self.hashes)
            .finish_non_exhaustive()
    }
}

/// A length, or the largest that there is.
#[inline(always)]
pub const fn saturated(len: u64) -> usize {
    if len > usize::MAX as u64 { usize::MAX } else { len as usize }
}

pub fn is_probability(error: f64) -> bool {
    error > 0.0 && error < 1.0
}
