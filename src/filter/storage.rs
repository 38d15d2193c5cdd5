//! Filters to and from files, buffers and streams. All of them hold the same bytes.

use std::io::{self, Read, Write};
use std::path::Path;

use rustix::path::Arg;

use super::{Filter, View};
use crate::Error;
use crate::cells::Heap;
use crate::format::{self, FileSource, Source};

impl<A> Filter<'_, A> {
    /// Replaces the file at `path` atomically and durably.
    ///
    /// Other threads may go on adding: the file holds every key added before the call.
    ///
    /// # Errors
    /// [`Error::System`] or [`Error::NoMemory`].
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        format::save(&self.plan, self.memory.cells(), &path.as_ref().into_c_str()?)
    }

    /// The number of bytes that [`serialize`](Filter::serialize) writes.
    pub fn serialized_len(&self) -> usize {
        format::stored_len(&self.plan)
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
        format::write_to_slice(&self.plan, self.memory.cells(), buffer)
    }

    /// Streams the filter to `writer`. If other threads change it meanwhile, 8 more bytes follow.
    ///
    /// # Errors
    /// Those of the writer, or [`Error::NoMemory`].
    pub fn write_to(&self, mut writer: impl Write) -> io::Result<()> {
        let cells = self.memory.cells();
        format::write_to_stream(&self.plan, cells, format::scratch_for(cells)?.bytes(), |bytes| writer.write_all(bytes))
    }
}

impl Filter<'static> {
    /// Reads a file of this library or of libbloom 2.0.
    ///
    /// # Errors
    /// [`Error::System`], or those of [`Filter::deserialize`].
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        format::read(&mut FileSource::open(&path.as_ref().into_c_str()?)?).map(Self::from_parts)
    }

    /// Copies a filter from the front of `bytes`.
    ///
    /// # Errors
    /// [`Error::Truncated`], [`Error::Damaged`], [`Error::NotAFilter`], [`Error::ForeignPlatform`],
    /// [`Error::UnknownVersion`] or [`Error::NoMemory`].
    pub fn deserialize(mut bytes: &[u8]) -> Result<Self, Error> {
        format::read(&mut bytes).map(Self::from_parts)
    }

    /// Reads one filter from `reader`, and nothing after it.
    ///
    /// # Errors
    /// Those of the reader, or one that wraps an error of [`Filter::deserialize`].
    pub fn read_from(reader: impl Read) -> io::Result<Self> {
        format::read(&mut Stream(reader)).map(Self::from_parts)
    }
}

impl<'a> View<'a> {
    /// Verifies the stored filter in `bytes`, and uses it where it lies, at any alignment.
    ///
    /// # Errors
    /// As for [`Filter::deserialize`].
    pub fn from_bytes(bytes: &'a [u8]) -> Result<Self, Error> {
        format::view(bytes).map(Self::from_parts)
    }
}

impl View<'static> {
    /// Verifies and maps a file, whose pages all processes then share.
    ///
    /// [`Filter::save`] to the same path does not disturb it. If another program cuts the file
    /// short, a check raises SIGBUS.
    ///
    /// # Errors
    /// As for [`Filter::load`].
    pub fn map(path: impl AsRef<Path>) -> Result<Self, Error> {
        format::map(&path.as_ref().into_c_str()?).map(Self::from_parts)
    }
}

struct Stream<R>(R);

impl<R: Read> Source for Stream<R> {
    type Error = io::Error;

    fn remaining(&self) -> Option<u64> {
        None
    }

    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            match self.0.read(buffer) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                result => return result,
            }
        }
    }

    fn append(&mut self, array: &mut Heap, limit: usize) -> io::Result<usize> {
        let mut piece = [0; 32 << 10];
        let limit = limit.min(piece.len());
        let count = self.read(&mut piece[..limit])?;
        Ok(array.append(piece[..count].into()))
    }
}
