//! Reading and mapping files. Nothing here allocates, so nothing can abort.

use std::ffi::CStr;
use std::os::fd::{AsFd, OwnedFd};

use rustix::fs::{self, FileType, Mode, OFlags, SeekFrom};
use rustix::io::{self, Errno};

use super::read::{Source, read_header, verify};
use super::write::write_array;
use crate::Error;
use crate::cells::{Heap, Memory, ReadOnly, lock_to_map};
use crate::sizing::Plan;

pub struct FileSource {
    file: OwnedFd,
    /// Known for regular files only.
    len: Option<u64>,
    position: u64,
}

impl FileSource {
    pub fn open(path: &CStr) -> Result<Self, Error> {
        Self::new(open_to_read(path, OFlags::empty())?)
    }

    fn new(file: OwnedFd) -> Result<Self, Error> {
        let status = fs::fstat(&file)?;
        let len = FileType::from_raw_mode(status.st_mode).is_file().then_some(status.st_size.cast_unsigned());
        Ok(Self { file, len, position: 0 })
    }

    /// How many bytes have been read.
    #[cfg(feature = "capi")]
    pub fn position(&self) -> u64 {
        self.position
    }

    fn advance(&mut self, mut read: impl FnMut(&OwnedFd) -> Result<usize, Error>) -> Result<usize, Error> {
        loop {
            match read(&self.file) {
                Err(error) if error == Errno::INTR.into() => {}
                result => return result.inspect(|&count| self.position += count as u64),
            }
        }
    }
}

impl Source for FileSource {
    type Error = Error;

    fn remaining(&self) -> Option<u64> {
        self.len.map(|len| len.saturating_sub(self.position))
    }

    fn read(&mut self, buffer: &mut [u8]) -> Result<usize, Error> {
        self.advance(|file| Ok(io::read(file, &mut *buffer)?))
    }

    fn append(&mut self, array: &mut Heap, limit: usize) -> Result<usize, Error> {
        self.advance(|file| array.append_from(file.as_fd(), limit))
    }
}

fn open_to_read(path: &CStr, flags: OFlags) -> io::Result<OwnedFd> {
    io::retry_on_intr(|| fs::open(path, flags | OFlags::RDONLY | OFlags::CLOEXEC | OFlags::NOCTTY, Mode::empty()))
}

/// Checks the stored filter in a regular file, and maps its array.
pub fn map(path: &CStr) -> Result<(Plan, Memory<'static, ReadOnly>), Error> {
    // Without NONBLOCK, a FIFO would wait for a writer only to be refused.
    let file = open_to_read(path, OFlags::NONBLOCK)?;
    lock_to_map(file.as_fd());
    let mut source = FileSource::new(file)?;
    source.len.ok_or(Errno::NODEV)?;
    let (plan, header) = read_header(&mut source)?;
    let memory = Memory::map(source.file.as_fd(), header.bytes().len() as u8, plan.bytes)?;
    if header.has_checksum() {
        let checksum = write_array::<Error>(&header, memory.cells(), &mut [0; 8192], |_| Ok(()))?;
        fs::seek(&source.file, SeekFrom::Current(plan.bytes as i64))?;
        verify(&header, checksum, &mut source)?;
    }
    Ok((plan, memory))
}
