//! An open file.

use core::ffi::{CStr, c_int};
use core::mem::MaybeUninit;

use rustix::fd::{AsRawFd, BorrowedFd};
use rustix::fs::{self, SeekFrom};
use rustix::process::{Resource, getrlimit};

use super::{call, call_libc, extras, large_files, optional};
use crate::Error;

pub struct File {
    /// Open until `drop`. Without `std`, each use of an `OwnedFd` has a path to a panic.
    pub(super) descriptor: BorrowedFd<'static>,
    /// As it was when the file was opened.
    pub(super) status: large_files::stat,
    pub(in crate::sys) position: u64,
}

impl File {
    pub fn open(path: &CStr) -> Result<Self, Error> {
        Self::with_flags(path, libc::O_RDONLY, 0)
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
            let mut file = Self::open_to_update(path)?;
            if file.len().is_none() {
                return Err(Error::System(libc::ENODEV));
            }
            file.lock_to_live()?;
            // A save may have put another file in its place before the lock was ours.
            if super::target::status_of(path, true)?.st_ino == file.status.st_ino {
                return file.len_now().map(|_| file);
            }
        }
    }

    /// Opens a file to be read and written. It does not wait if that is a FIFO.
    pub fn open_to_update(path: &CStr) -> Result<Self, Error> {
        Self::with_flags(path, libc::O_RDWR | libc::O_NONBLOCK, 0)
    }

    /// Gives every byte its disk space, so that a write through a mapping cannot raise SIGBUS.
    pub fn fill_holes(&self) -> Result<(), Error> {
        optional(extras::reserve(self, self.status.st_size as u64))
    }

    /// Keeps the contents. A new file gets libbloom's mode.
    pub fn open_to_write(path: &CStr, create: bool) -> Result<Self, Error> {
        Self::with_flags(path, libc::O_WRONLY | if create { libc::O_CREAT } else { 0 }, 0o644)
    }

    #[inline(never)]
    pub(super) fn with_flags(path: &CStr, flags: c_int, mode: u32) -> Result<Self, Error> {
        // SAFETY: the path is a C string, the new descriptor is ours alone, and all zeros is a valid status.
        unsafe {
            let descriptor =
                call_libc(|| large_files::open(path.as_ptr(), flags | libc::O_CLOEXEC | libc::O_NOCTTY, mode))?;
            let mut file =
                Self { descriptor: BorrowedFd::borrow_raw(descriptor), status: core::mem::zeroed(), position: 0 };
            file.len_now()?;
            Ok(file)
        }
    }

    /// Whether `path` is a FIFO, a device or the like, on which a call may wait for ever.
    pub fn is_stream(path: &CStr) -> bool {
        super::target::status_of(path, true).is_ok_and(|status| status.st_mode & libc::S_IFMT != libc::S_IFREG)
    }

    /// The length that a regular file had when it was opened.
    pub fn len(&self) -> Option<u64> {
        (self.status.st_mode & libc::S_IFMT == libc::S_IFREG).then_some(self.status.st_size as u64)
    }

    pub fn len_now(&mut self) -> Result<u64, Error> {
        // SAFETY: the pointer is to a status.
        call_libc(|| unsafe { large_files::fstat(self.descriptor.as_raw_fd(), &raw mut self.status) })
            .map(|_| self.status.st_size as u64)
    }

    pub fn has_other_names(&self) -> bool {
        self.status.st_nlink > 1
    }

    #[allow(clippy::unnecessary_cast, reason = "the two types differ by platform")]
    pub(super) fn identity(&self) -> u64 {
        (self.status.st_dev as u64).rotate_left(32) ^ self.status.st_ino as u64
    }

    pub(in crate::sys) fn move_to(&self, position: u64) -> Result<(), Error> {
        call(|| fs::seek(self.descriptor, SeekFrom::Start(position))).map(drop)
    }

    pub(in crate::sys) fn read_some(&self, buffer: &mut [MaybeUninit<u8>]) -> Result<usize, Error> {
        // SAFETY: the range is the buffer.
        call_libc(|| unsafe { libc::read(self.descriptor.as_raw_fd(), buffer.as_mut_ptr().cast(), buffer.len()) })
            .map(isize::cast_unsigned)
    }

    pub(in crate::sys) fn write_some(&self, bytes: &[u8]) -> Result<usize, Error> {
        call(|| rustix::io::write(self.descriptor, bytes))
    }

    /// Meets a full disk or a size limit before anything changes. Writing past the limit would raise SIGXFSZ.
    pub fn reserve(&self, len: u64) -> Result<(), Error> {
        if getrlimit(Resource::Fsize).current.is_some_and(|limit| len > limit) {
            return Err(Error::System(libc::EFBIG));
        }
        optional(extras::reserve(self, len))
    }

    /// Extends the file with zeros that have their disk space.
    pub fn extend_to(&mut self, len: u64) -> Result<(), Error> {
        if extras::reserve(self, len).is_ok() {
            return self.set_len(len);
        }
        let zeros = crate::sys::Buffer::zeroed(1 << 16)?;
        (self.len_now()?..len)
            .step_by(1 << 16)
            .try_for_each(|done| self.write_all(zeros.get(..(len - done).min(1 << 16) as usize).unwrap_or(&zeros)))
    }

    /// Also gives back what [`File::reserve`] claimed past `len`.
    pub fn set_len(&self, len: u64) -> Result<(), Error> {
        optional(call(|| fs::ftruncate(self.descriptor, len)))
    }

    pub fn sync(&self) -> Result<(), Error> {
        // Apple's fsync leaves the data in the drive's cache. Not every file system has the full one.
        #[cfg(target_vendor = "apple")]
        if call(|| fs::fcntl_fullfsync(self.descriptor)).is_ok() {
            return Ok(());
        }
        optional(call(|| fs::fsync(self.descriptor)))
    }
}

impl Drop for File {
    fn drop(&mut self) {
        // SAFETY: the descriptor is ours, and is not used again. A sync has already reported what a close could.
        unsafe { rustix::io::close(self.descriptor.as_raw_fd()) };
    }
}
