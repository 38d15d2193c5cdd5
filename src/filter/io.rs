//! Filters to and from paths, readers and writers. All of them hold the same bytes as a buffer.

use std::io::{self, Read, Write};
use std::path::Path;

use super::{Filter, View};
use crate::array::Heap;
use crate::format::{self, Encoder, Source};
use crate::sys::c_path;
use crate::{Error, Plan};

impl<A> Filter<'_, A> {
    /// Replaces the file at `path` atomically and durably.
    ///
    /// Other threads may go on adding: the file holds every key added before the call.
    ///
    /// # Errors
    /// [`Error::System`] or [`Error::NoMemory`].
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        self.save_file(&c_path(path.as_ref())?)
    }

    /// Streams the filter to `writer`. If other threads change it meanwhile, 8 more bytes follow.
    ///
    /// # Errors
    /// Those of the writer, or [`Error::NoMemory`].
    pub fn write_to(&self, mut writer: impl Write) -> io::Result<()> {
        Encoder::new(&self.plan, self.chunks(), self.memory.frame())?.stream(|bytes| writer.write_all(bytes))
    }
}

impl Filter<'static> {
    /// Reads a file of this library or of libbloom 2.0.
    ///
    /// # Errors
    /// [`Error::System`], or those of [`Filter::deserialize`].
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::load_file(&c_path(path.as_ref())?).map_err(|(error, _)| error)
    }

    /// A writable blocked or counting filter that lives in the file at `path`. With a plan, the file is
    /// made if there is none, and must have that plan if there is. All processes that open it see
    /// each add at once, and no kill loses a finished one. A live file has no checksum.
    ///
    /// # Safety
    /// While the filter lives, nothing but this library may write to the file or cut it short.
    ///
    /// # Errors
    /// [`Error::Mismatch`], [`Error::WrongKind`], or those of [`Filter::load`].
    #[allow(unsafe_code)]
    pub unsafe fn open(path: impl AsRef<Path>, plan: Option<&Plan>) -> Result<Self, Error> {
        // SAFETY: the caller's promise.
        unsafe { Self::open_file(&c_path(path.as_ref())?, plan) }
    }

    /// Reads one filter from `reader`, and nothing after it.
    ///
    /// # Errors
    /// Those of the reader, or one that wraps an error of [`Filter::deserialize`].
    pub fn read_from(reader: impl Read) -> io::Result<Self> {
        format::read(&mut Stream(reader)).map(Self::from_parts)
    }
}

impl View<'static> {
    /// Verifies and maps a file, whose pages all processes then share.
    ///
    /// # Safety
    /// While the view lives, nothing may write to the file or cut it short: checks would miss keys
    /// or raise SIGBUS. Replacing it by a rename is fine, and so is [`Filter::save`].
    ///
    /// # Errors
    /// As for [`Filter::load`].
    #[allow(unsafe_code)]
    pub unsafe fn map(path: impl AsRef<Path>) -> Result<Self, Error> {
        // SAFETY: the caller's promise.
        unsafe { Self::map_file(&c_path(path.as_ref())?) }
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
