//! The forms in which a batch's keys arrive.

use zerocopy::{Immutable, IntoBytes};

use super::Column;
use crate::array::Slice;
use crate::hash::{GROUP, Hasher, nth};

/// Reading a key never runs the program's own code, which could start a thread after a batch has chosen plain stores.
#[derive(Clone, Copy)]
pub enum Keys<'k> {
    /// `count` keys of `len` bytes each, back to back.
    Packed {
        bytes: &'k [u8],
        len: usize,
        count: usize,
    },
    Listed(&'k [Slice<'k>]),
    Column(Column<'k>),
}

impl<'k> Keys<'k> {
    #[inline(always)]
    pub fn of_values<T: IntoBytes + Immutable>(keys: &'k [T]) -> Self {
        Self::Packed { bytes: keys.as_bytes(), len: size_of::<T>(), count: keys.len() }
    }

    /// Keys that lie back to back hash faster as such.
    #[inline(always)]
    pub fn of_column(column: Column<'k>) -> Self {
        column.as_packed().map_or(Self::Column(column), |(bytes, len)| Self::Packed { bytes, len, count: column.len() })
    }

    #[inline(always)]
    pub fn count(self) -> usize {
        match self {
            Self::Packed { count, .. } => count,
            Self::Listed(keys) => keys.len(),
            Self::Column(column) => column.len(),
        }
    }

    /// A key, or an empty one past the end.
    #[inline(always)]
    pub(super) fn get(self, place: usize) -> &'k [u8] {
        match self {
            Self::Packed { bytes, len, .. } => nth(bytes, len, place),
            Self::Listed(keys) => keys.get(place).map_or(&[], |key| key.bytes()),
            Self::Column(column) => column.get(place),
        }
    }

    /// Hashes as many keys as `firsts` has places, from number `start` on.
    #[inline(never)]
    pub(super) fn hash(&self, hasher: impl Hasher, start: usize, firsts: &mut [u64], steps: &mut [u64]) {
        match *self {
            Self::Packed { bytes, len, .. } => {
                hasher.hash_packed(bytes.get(start * len..).unwrap_or_default(), len, firsts, steps);
            }
            Self::Listed(keys) => hash_listed(hasher, keys.get(start..).unwrap_or_default(), firsts, steps),
            Self::Column(column) => {
                let mut keys = [Slice::of(&[]); GROUP];
                column.list(start, &mut keys);
                hash_listed(hasher, &keys, firsts, steps);
            }
        }
    }
}

#[inline(always)]
fn hash_listed(hasher: impl Hasher, keys: &[Slice<'_>], firsts: &mut [u64], steps: &mut [u64]) {
    hasher.hash_all(move |place| Keys::Listed(keys).get(place), firsts, steps);
}
