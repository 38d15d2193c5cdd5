//! Filters to and from readers and writers. They get the same bytes as a buffer or a file.

use std::io::{self, Read, Write};

use super::Filter;
use crate::array::Heap;
use crate::format::{self, Encoder, Source};

impl<A> Filter<'_, A> {
    /// Streams the filter to `writer`. If other threads change it meanwhile, 8 more bytes follow.
    ///
    /// # Errors
    /// Those of the writer, or [`Error::NoMemory`](crate::Error::NoMemory).
    pub fn write_to(&self, mut writer: impl Write) -> io::Result<()> {
        Encoder::new(&self.plan, self.chunks(), self.memory.frame())?.stream(|bytes| writer.write_all(bytes))
    }
}

impl Filter<'static> {
    /// Reads one filter from `reader`, and nothing after it.
    ///
    /// # Errors
    /// Those of the reader, or one that wraps an error of [`Filter::deserialize`].
    pub fn read_from(reader: impl Read) -> io::Result<Self> {
        format::read(&mut Stream(reader)).map(Self::from_parts)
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
        let mut piece = [0; 8 << 10];
        let limit = limit.min(piece.len());
        let count = self.read(&mut piece[..limit])?;
        Ok(array.append(piece[..count].into()))
    }
}
