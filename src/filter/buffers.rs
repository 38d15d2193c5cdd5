//! Filters to and from buffers.

use super::{Filter, View};
use crate::{Error, storage};

impl<A> Filter<'_, A> {
    /// The number of bytes that [`serialize`](Filter::serialize) writes. Adds raise it if they make the filter grow.
    pub fn serialized_len(&self) -> usize {
        storage::stored_len(&self.plan.with_bytes(self.chunks().bytes()))
    }

    /// Writes the filter to the front of `buffer`, and returns the length.
    ///
    /// ```
    /// use bloom::{Filter, View};
    ///
    /// let filter = Filter::blocked(1000, 0.01)?;
    /// filter.add("key");
    /// let mut bytes = vec![0; filter.serialized_len()];
    /// filter.serialize(&mut bytes)?;
    /// assert!(Filter::deserialize(&bytes)?.check("key"));
    /// assert!(View::from_bytes(&bytes)?.check("key"));
    /// # Ok::<(), bloom::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::BufferTooSmall`].
    pub fn serialize(&self, buffer: &mut [u8]) -> Result<usize, Error> {
        storage::write_to_slice(self.parts(), buffer)
    }
}

impl Filter<'static> {
    /// Copies a filter from the front of `bytes`.
    ///
    /// # Errors
    /// [`Error::Truncated`], [`Error::Damaged`], [`Error::NotAFilter`], [`Error::ForeignPlatform`],
    /// [`Error::UnknownVersion`] or [`Error::NoMemory`].
    pub fn deserialize(mut bytes: &[u8]) -> Result<Self, Error> {
        storage::read(&mut bytes).map(Self::from_parts)
    }
}

impl<'a> View<'a> {
    /// Verifies the stored filter in `bytes`, and uses it where it lies, at any alignment.
    ///
    /// # Errors
    /// As for [`Filter::deserialize`].
    pub fn from_bytes(bytes: &'a [u8]) -> Result<Self, Error> {
        storage::view(bytes).map(Self::from_parts)
    }

    /// Like [`View::from_bytes`], but it checks only the header and the length, so it takes the same short time at
    /// any size. It is for bytes that the caller has verified. Damaged ones can give wrong answers.
    ///
    /// # Errors
    /// As for [`Filter::deserialize`].
    pub fn from_bytes_unverified(bytes: &'a [u8]) -> Result<Self, Error> {
        storage::view_unverified(bytes).map(Self::from_parts)
    }
}
