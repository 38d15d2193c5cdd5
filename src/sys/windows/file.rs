//! An open file.

use core::ffi::CStr;
use core::mem::MaybeUninit;
use core::ptr::{null, null_mut};

use windows_sys::Win32::Foundation::*;
use windows_sys::Win32::Security::SECURITY_ATTRIBUTES;
use windows_sys::Win32::Storage::FileSystem::*;

use super::wide::{Wide, absolute};
use super::{FAULTS, failure, last_error, succeeded};
use crate::Error;

pub struct File {
    pub(super) handle: HANDLE,
    /// As it was when the file was opened. `None` for a pipe or a device.
    status: Option<BY_HANDLE_FILE_INFORMATION>,
    pub(in crate::sys) position: u64,
}

impl File {
    /// Waits for a write in place to end.
    pub fn open(path: &CStr) -> Result<Self, Error> {
        let mut file = Self::create(path, GENERIC_READ, OPEN_EXISTING, null())?;
        if file.status.is_some() {
            file.lock_to_load();
            file.len_now()?;
        }
        Ok(file)
    }

    /// Opens a regular file, and refuses any other.
    pub fn open_regular(path: &CStr) -> Result<Self, Error> {
        Self::create(path, GENERIC_READ, OPEN_EXISTING, null())?.if_regular()
    }

    /// Opens a regular file to be mapped and written, and keeps saves away from it.
    pub fn open_live(path: &CStr) -> Result<Self, Error> {
        let mut file = Self::open_to_update(path)?;
        file.lock_to_live()?;
        file.len_now().map(|_| file)
    }

    /// Opens a regular file to be read and written.
    pub fn open_to_update(path: &CStr) -> Result<Self, Error> {
        Self::create(path, GENERIC_READ | GENERIC_WRITE, OPEN_EXISTING, null())?.if_regular()
    }

    /// Keeps the contents.
    pub fn open_to_write(path: &CStr, create: bool) -> Result<Self, Error> {
        Self::create(path, GENERIC_WRITE, if create { OPEN_ALWAYS } else { OPEN_EXISTING }, null())
    }

    /// `security` is null or valid.
    pub(super) fn create(
        path: &CStr,
        access: u32,
        how: u32,
        security: *const SECURITY_ATTRIBUTES,
    ) -> Result<Self, Error> {
        let (name, sharing) = (Wide::of(path)?, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE);
        // SAFETY: the name ends with a NUL.
        let handle =
            unsafe { CreateFileW(name.as_ptr(), access, sharing, security, how, FILE_ATTRIBUTE_NORMAL, null_mut()) };
        if handle == INVALID_HANDLE_VALUE {
            return Err(last_error());
        }
        let mut file = Self { handle, status: None, position: 0 };
        // SAFETY: the handle is open.
        if unsafe { GetFileType(handle) } == FILE_TYPE_DISK {
            file.len_now()?;
        }
        Ok(file)
    }

    fn if_regular(self) -> Result<Self, Error> {
        if self.status.is_some() { Ok(self) } else { Err(failure(ERROR_BAD_DEVICE)) }
    }

    /// Whether `path` is a pipe or a device. To open a pipe and ask would use up a connection.
    pub fn is_stream(path: &CStr) -> bool {
        absolute(path).is_ok_and(|full| {
            full.text().to_bytes().strip_prefix(br"\\.\").is_some_and(|device| !device.contains(&b':'))
        })
    }

    /// The length that a regular file had when it was opened.
    pub fn len(&self) -> Option<u64> {
        self.status.map(|status| u64::from(status.nFileSizeHigh) << 32 | u64::from(status.nFileSizeLow))
    }

    pub fn len_now(&mut self) -> Result<u64, Error> {
        // SAFETY: the pointer is to a status.
        succeeded(unsafe { GetFileInformationByHandle(self.handle, self.status.insert(Default::default())) })?;
        Ok(self.len().unwrap_or(0))
    }

    pub fn has_other_names(&self) -> bool {
        self.status.is_some_and(|status| status.nNumberOfLinks > 1)
    }

    pub(in crate::sys) fn move_to(&self, position: u64) -> Result<(), Error> {
        // SAFETY: it takes any numbers.
        succeeded(unsafe { SetFilePointerEx(self.handle, position as i64, null_mut(), FILE_BEGIN) })
    }

    pub(in crate::sys) fn read_some(&self, buffer: &mut [MaybeUninit<u8>]) -> Result<usize, Error> {
        let (mut count, len) = (0, buffer.len() as u32);
        // SAFETY: the range is the buffer.
        match succeeded(unsafe { ReadFile(self.handle, buffer.as_mut_ptr().cast(), len, &raw mut count, null_mut()) }) {
            Err(error) if error != failure(ERROR_BROKEN_PIPE) && error != failure(ERROR_HANDLE_EOF) => Err(error),
            _ => Ok(count as usize),
        }
    }

    pub(in crate::sys) fn write_some(&self, bytes: &[u8]) -> Result<usize, Error> {
        let mut count = 0;
        // SAFETY: the range is the slice.
        succeeded(unsafe { WriteFile(self.handle, bytes.as_ptr(), bytes.len() as u32, &raw mut count, null_mut()) })?;
        Ok(count as usize)
    }

    /// Meets a full disk before anything changes. Asking for less than the length would cut the file.
    pub fn reserve(&self, len: u64) -> Result<(), Error> {
        match self.set_size(FileAllocationInfo, len.max(self.len().unwrap_or(0))) {
            Err(error) if FAULTS.contains(&error) => Err(error),
            _ => Ok(()),
        }
    }

    /// A file here has holes only if a program has asked for them.
    pub fn fill_holes(&self) -> Result<(), Error> {
        Ok(())
    }

    /// Extends the file with zeros that have their disk space.
    pub fn extend_to(&mut self, len: u64) -> Result<(), Error> {
        self.set_len(len)
    }

    pub fn set_len(&self, len: u64) -> Result<(), Error> {
        self.set_size(FileEndOfFileInfo, len)
    }

    fn set_size(&self, which: FILE_INFO_BY_HANDLE_CLASS, size: u64) -> Result<(), Error> {
        // SAFETY: the struct of either class is one 64-bit number.
        succeeded(unsafe { SetFileInformationByHandle(self.handle, which, (&raw const size).cast(), 8) })
    }

    pub fn sync(&self) -> Result<(), Error> {
        // SAFETY: the handle is open.
        self.status.map_or(Ok(()), |_| succeeded(unsafe { FlushFileBuffers(self.handle) }))
    }
}

impl Drop for File {
    fn drop(&mut self) {
        self.unlock_all();
        // SAFETY: the handle is ours. A sync has already reported what a close could.
        unsafe { CloseHandle(self.handle) };
    }
}
