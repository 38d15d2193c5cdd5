//! What follows from a file's basic calls, on every system.

use core::mem::MaybeUninit;
use core::ptr::NonNull;

use super::{DISK_FULL, File};
use crate::Error;

/// Some systems refuse a read or a write of 2 GiB.
const MOST_AT_ONCE: usize = 1 << 30;

impl File {
    /// How far reads and seeks have come.
    pub fn position(&self) -> u64 {
        self.position
    }

    pub fn seek(&mut self, position: u64) -> Result<(), Error> {
        self.move_to(position).map(|()| self.position = position)
    }

    /// Fills some of the front of `buffer`, and returns how much. 0 means the end.
    #[inline(never)]
    pub fn read(&mut self, buffer: &mut [MaybeUninit<u8>]) -> Result<usize, Error> {
        let len = buffer.len().min(MOST_AT_ONCE);
        self.read_some(&mut buffer[..len]).inspect(|&count| self.position += count as u64)
    }

    /// [`File::read`] for an ordinary buffer.
    pub fn read_bytes(&mut self, buffer: &mut [u8]) -> Result<usize, Error> {
        // SAFETY: the types have one layout, and only initialised bytes are written.
        self.read(unsafe { &mut *(&raw mut *buffer as *mut [MaybeUninit<u8>]) })
    }

    /// Reads the first `len` bytes.
    ///
    /// # Safety
    /// That many at `to` are ours alone.
    pub(super) unsafe fn copy_front(&mut self, to: NonNull<u8>, len: usize) -> Result<(), Error> {
        // SAFETY: the bytes are ours alone, and need not be initialised for this type.
        let mut rest = unsafe { core::slice::from_raw_parts_mut(to.as_ptr().cast(), len) };
        self.seek(0)?;
        while !rest.is_empty() {
            let count = Some(self.read(rest)?).filter(|&count| count > 0).ok_or(Error::Truncated)?;
            rest = rest.get_mut(count..).unwrap_or_default();
        }
        Ok(())
    }

    #[inline(never)]
    pub fn write_all(&self, mut bytes: &[u8]) -> Result<(), Error> {
        while !bytes.is_empty() {
            match self.write_some(&bytes[..bytes.len().min(MOST_AT_ONCE)])? {
                0 => return Err(DISK_FULL),
                count => bytes = bytes.get(count..).unwrap_or_default(),
            }
        }
        Ok(())
    }
}
