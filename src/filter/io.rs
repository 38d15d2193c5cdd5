//! Filters to and from readers and writers. They get the same bytes as a buffer or a file.

use std::io::{self, Read, Write};

use super::Filter;
use crate::storage::{self, Encoder, Stream};

impl<A> Filter<'_, A> {
    /// Streams the filter to `writer`. If other threads change it meanwhile, 8 more bytes follow.
    ///
    /// # Errors
    /// Those of the writer, or [`Error::NoMemory`](crate::Error::NoMemory).
    pub fn write_to(&self, mut writer: impl Write) -> io::Result<()> {
        Encoder::new(self.parts())?.stream(|bytes| writer.write_all(bytes))
    }
}

impl Filter<'static> {
    /// Reads one filter from `reader`, and nothing after it.
    ///
    /// # Errors
    /// Those of the reader, or one that wraps an error of [`Filter::deserialize`].
    pub fn read_from(reader: impl Read) -> io::Result<Self> {
        storage::read(&mut Stream(reader)).map(Self::from_parts)
    }
}
