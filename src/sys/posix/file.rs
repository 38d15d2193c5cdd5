//! An open file.

use core::ffi::{CStr, c_int};
use core::mem::MaybeUninit;

use super::{call, linux, optional};
use crate::Error;

pub struct File {
    pub(super) descriptor: c_int,
    /// As it was when the file was opened.
    pub(super) status: libc::stat,
    position: u64,
}

impl File {
    pub fn open(path: &CStr) -> Result<Self, Error> {
        Self::with_flags(path, libc::O_RDONLY, 0).inspect(Self::remember_own_lock)
    }

    /// Opens a regular file, and refuses any other.
    pub fn open_regular(path: &CStr) -> Result<Self, Error> {
        // Without NONBLOCK, a FIFO would wait for a writer only to be refused.
        let file = Self::with_flags(path, libc::O_RDONLY | libc::O_NONBLOCK, 0)?;
        if file.len().is_some() { Ok(file) } else { Err(Error::System(libc::ENODEV)) }
    }

    /// Opens a regular file to be mapped and written, and keeps saves away from it.
    pub fn open_live(path: &CStr) -> Result<Self, Error> {
        loop {
            let mut file = Self::with_flags(path, libc::O_RDWR | libc::O_NONBLOCK, 0)?;
            if file.len().is_none() {
                return Err(Error::System(libc::ENODEV));
            }
            file.lock_to_live()?;
            // A save may have put another file in its place before the lock was ours.
            if super::path::status_of(path, true)?.st_ino == file.status.st_ino {
                return file.len_now().map(|_| file);
            }
        }
    }

    /// Gives every byte its disk space, so that a write through a mapping cannot raise SIGBUS.
    pub fn fill_holes(&self) -> Result<(), Error> {
        let len = self.status.st_size as u64;
        if (self.status.st_blocks as u64) < len / 512 { optional(linux::reserve(self, len)) } else { Ok(()) }
    }

    /// Keeps the contents. A new file gets libbloom's mode.
    pub fn open_to_write(path: &CStr, create: bool) -> Result<Self, Error> {
        Self::with_flags(path, libc::O_WRONLY | if create { libc::O_CREAT } else { 0 }, 0o644)
    }

    pub(super) fn with_flags(path: &CStr, flags: c_int, mode: u32) -> Result<Self, Error> {
        // SAFETY: the path is a C string, and all zeros is a valid status.
        unsafe {
            let descriptor = call(|| libc::open(path.as_ptr(), flags | libc::O_CLOEXEC | libc::O_NOCTTY, mode))?;
            let mut file = Self { descriptor, status: core::mem::zeroed(), position: 0 };
            file.len_now()?;
            Ok(file)
        }
    }

    /// Whether `path` is a FIFO, a device or the like, on which a call may wait for ever.
    pub fn is_stream(path: &CStr) -> bool {
        super::path::status_of(path, true).is_ok_and(|status| status.st_mode & libc::S_IFMT != libc::S_IFREG)
    }

    /// The length that a regular file had when it was opened.
    pub fn len(&self) -> Option<u64> {
        (self.status.st_mode & libc::S_IFMT == libc::S_IFREG).then_some(self.status.st_size as u64)
    }

    pub fn len_now(&mut self) -> Result<u64, Error> {
        // SAFETY: the pointer is to a status.
        call(|| unsafe { libc::fstat(self.descriptor, &raw mut self.status) }).map(|_| self.status.st_size as u64)
    }

    pub fn has_other_names(&self) -> bool {
        self.status.st_nlink > 1
    }

    /// How far reads and seeks have come.
    pub fn position(&self) -> u64 {
        self.position
    }

    pub fn seek(&mut self, position: u64) -> Result<(), Error> {
        // SAFETY: lseek takes any numbers.
        call(|| unsafe { libc::lseek(self.descriptor, position as _, libc::SEEK_SET) })?;
        self.position = position;
        Ok(())
    }

    /// Fills some of the front of `buffer`, and returns how much. 0 means the end.
    pub fn read(&mut self, buffer: &mut [MaybeUninit<u8>]) -> Result<usize, Error> {
        // SAFETY: the range is the buffer.
        let count =
            call(|| unsafe { libc::read(self.descriptor, buffer.as_mut_ptr().cast(), buffer.len().min(1 << 30)) })?;
        self.position += count as u64;
        Ok(count as usize)
    }

    /// [`File::read`] for an ordinary buffer.
    pub fn read_bytes(&mut self, buffer: &mut [u8]) -> Result<usize, Error> {
        // SAFETY: the types have one layout, and only initialised bytes are written.
        self.read(unsafe { &mut *(&raw mut *buffer as *mut [MaybeUninit<u8>]) })
    }

    pub fn write_all(&self, mut bytes: &[u8]) -> Result<(), Error> {
        while !bytes.is_empty() {
            // SAFETY: the range is the slice.
            match call(|| unsafe { libc::write(self.descriptor, bytes.as_ptr().cast(), bytes.len()) })? {
                0 => return Err(Error::System(libc::ENOSPC)),
                count => bytes = bytes.get(count as usize..).unwrap_or_default(),
            }
        }
        Ok(())
    }

    /// Meets a full disk or a size limit before anything changes. Writing past the limit would raise SIGXFSZ.
    pub fn reserve(&self, len: u64) -> Result<(), Error> {
        let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: libc::RLIM_INFINITY };
        // SAFETY: the pointer is to a limit.
        unsafe { libc::getrlimit(libc::RLIMIT_FSIZE, &raw mut limit) };
        if len > limit.rlim_cur as _ {
            return Err(Error::System(libc::EFBIG));
        }
        optional(linux::reserve(self, len))
    }

    /// Extends the file with zeros that have their disk space.
    pub fn extend_to(&mut self, len: u64) -> Result<(), Error> {
        if linux::reserve(self, len).is_ok() {
            return self.set_len(len);
        }
        let zeros = crate::sys::Buffer::zeroed(1 << 16)?;
        (self.len_now()?..len)
            .step_by(1 << 16)
            .try_for_each(|done| self.write_all(zeros.get(..(len - done) as usize).unwrap_or(&zeros)))
    }

    /// Also gives back what [`File::reserve`] claimed past `len`.
    pub fn set_len(&self, len: u64) -> Result<(), Error> {
        // SAFETY: ftruncate takes any numbers.
        optional(call(|| unsafe { libc::ftruncate(self.descriptor, len as _) }))
    }

    pub fn sync(&self) -> Result<(), Error> {
        // SAFETY: fsync takes any number.
        optional(call(|| unsafe { libc::fsync(self.descriptor) }))
    }
}

impl Drop for File {
    fn drop(&mut self) {
        // SAFETY: the descriptor is ours. A sync has already reported what a close could.
        unsafe { libc::close(self.descriptor) };
    }
}
