//! The maths: how entries, error, bits and hashes relate for each kind of filter.

pub mod blocks;
pub mod classic;
mod model;
mod planner;

pub use planner::Params;

use crate::Error;
use crate::cells::Memory;
use crate::hash::fold::Secret;

/// The three kinds of filter.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Kind {
    /// Touches one cache line a key at 1% error, and keeps any requested error.
    #[default]
    Blocked,
    /// Like `Blocked`, with four-bit counters, so that keys can be removed.
    Counting,
    /// libbloom 2.0's bits, answers and files.
    Classic,
}

/// Everything that defines a filter, apart from its contents. [`Params::plan`] makes one.
#[derive(Clone, Copy, PartialEq)]
pub struct Plan {
    pub(crate) kind: Kind,
    pub(crate) entries: u64,
    pub(crate) error: f64,
    pub(crate) bits: u64,
    pub(crate) bytes: usize,
    pub(crate) hashes: u8,
    pub(crate) secret: Secret,
    /// libbloom's `major` and `minor`, which its files carry and its merge compares.
    pub(crate) version: [u8; 2],
    pub(crate) bits_per_entry: f64,
}

impl Plan {
    pub(crate) const LIBBLOOM_VERSION: [u8; 2] = [2, 0];

    /// The classic filter that libbloom's `bloom_init2` makes.
    ///
    /// Its real rate misses very small errors; [`Params::plan`] does not let that pass.
    ///
    /// # Errors
    /// [`Error::OutOfRange`] for under 1,000 entries, or an error that needs no bit or over 255 hashes.
    #[inline]
    pub fn libbloom(entries: u32, error: f64) -> Result<Self, Error> {
        let size = classic::LibbloomSize::new(entries, error);
        match u8::try_from(size.hashes) {
            Ok(hashes @ 1..) if entries >= 1000 && is_probability(error) && size.bits > 0 => Ok(Self {
                bits_per_entry: size.bits_per_entry,
                ..Self::new(Kind::Classic, entries.into(), error, size.bits, hashes, Secret::NONE)
            }),
            _ => Err(Error::OutOfRange),
        }
    }

    #[inline]
    pub(crate) fn new(kind: Kind, entries: u64, error: f64, bits: u64, hashes: u8, secret: Secret) -> Self {
        let (bytes, bits_per_entry) = (bits.div_ceil(8) as usize, bits as f64 / entries as f64);
        Self { kind, entries, error, bits, bytes, hashes, secret, version: Self::LIBBLOOM_VERSION, bits_per_entry }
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

    /// The size of the array in bits. A counter takes four.
    pub fn bits(&self) -> u64 {
        self.bits
    }

    /// The size of the array in bytes.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// How many bits or counters a key touches.
    pub fn hashes(&self) -> u8 {
        self.hashes
    }

    /// How many bytes [`Filter::new_in`](crate::Filter::new_in) needs, at any alignment.
    pub fn memory_needed(&self) -> usize {
        Memory::footprint(self.bytes, self.is_framed())
    }

    /// How many places in the array a key visits: bits if classic, else blocks.
    #[inline(always)]
    pub(crate) fn rounds(&self) -> u32 {
        if self.kind == Kind::Classic { self.hashes } else { self.hashes / blocks::LANES }.into()
    }

    /// Whether the array starts on a cache line. A classic one is a bare `malloc` block.
    #[inline(always)]
    pub(crate) fn is_framed(&self) -> bool {
        self.kind != Kind::Classic
    }

    /// Whether every probe of a key lands in the array. Files and C structs can claim anything.
    #[inline(always)]
    pub(crate) fn is_sound(&self) -> bool {
        match blocks::Layout::of(self.kind) {
            None => self.hashes > 0 && self.bits > 0 && (self.bits - 1) / 8 < self.bytes as u64,
            Some(layout) => {
                self.hashes != 0
                    && self.hashes.is_multiple_of(blocks::LANES)
                    && self.bytes != 0
                    && (self.bytes as u64).is_multiple_of(layout.block_bits / 8)
            }
        }
    }
}

/// Leaves out the secret, which is as good as the seed.
impl std::fmt::Debug for Plan {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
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

pub fn is_probability(error: f64) -> bool {
    error > 0.0 && error < 1.0
}
