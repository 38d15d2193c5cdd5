//! A new file that takes an old one's place, with its access control list.

use core::ffi::CStr;
use core::ptr::{null, null_mut};

use windows_sys::Win32::Foundation::*;
use windows_sys::Win32::Security::{DACL_SECURITY_INFORMATION, GetFileSecurityW, SECURITY_ATTRIBUTES};
use windows_sys::Win32::Storage::FileSystem::*;

use super::wide::Wide;
use super::{File, failure, pause, succeeded};
use crate::Error;
use crate::sys::Buffer;
use crate::sys::path::Path;

/// A virus scanner or another save has a file open for a moment. A pause is 1 to 16 ms.
const TRIES_TO_REPLACE: u32 = 100;

/// Where a file is or will be, past any symlinks.
pub struct Target(Path);

impl Target {
    pub fn resolve(path: &CStr) -> Result<Self, Error> {
        // SAFETY: the name ends with a NUL.
        let attributes = unsafe { GetFileAttributesW(Wide::of(path)?.as_ptr()) };
        if attributes == INVALID_FILE_ATTRIBUTES || attributes & FILE_ATTRIBUTE_REPARSE_POINT == 0 {
            return Path::join(path.to_bytes(), b"").map(Self);
        }
        let file = File::create(path, 0, OPEN_EXISTING, null())?;
        // SAFETY: the range is the one that `sized` gives.
        Wide::sized(|to, room| unsafe { GetFinalPathNameByHandleW(file.handle, to, room, 0) })?.to_path().map(Self)
    }

    /// The rename has written itself through.
    pub fn sync_folder(&self) -> Result<(), Error> {
        Ok(())
    }

    /// `None` if there is no file, or its file system has no such lists.
    fn security(&self) -> Result<Option<Buffer>, Error> {
        let (name, mut len) = (Wide::of(self.0.text())?, 0);
        // SAFETY: the name ends with a NUL, and each range is empty or the buffer.
        unsafe {
            GetFileSecurityW(name.as_ptr(), DACL_SECURITY_INFORMATION, null_mut(), 0, &raw mut len);
            if len == 0 {
                return Ok(None);
            }
            let mut descriptor = Buffer::zeroed(len as usize)?;
            let to = descriptor.as_mut_ptr().cast();
            succeeded(GetFileSecurityW(name.as_ptr(), DACL_SECURITY_INFORMATION, to, len, &raw mut len))?;
            Ok(Some(descriptor))
        }
    }
}

/// A file that is being written. Unless it is published, dropping it removes it.
pub struct Draft<'a> {
    pub file: File,
    target: &'a Target,
    name: Option<Wide>,
}

impl<'a> Draft<'a> {
    /// Every draft has a name here.
    pub fn create(target: &'a Target, named: bool) -> Result<Self, Error> {
        if !named {
            return Err(failure(ERROR_NOT_SUPPORTED));
        }
        let mut descriptor = target.security()?;
        let security = SECURITY_ATTRIBUTES {
            nLength: size_of::<SECURITY_ATTRIBUTES>() as u32,
            lpSecurityDescriptor: descriptor.as_mut().map_or(null_mut(), |bytes| bytes.as_mut_ptr().cast()),
            bInheritHandle: FALSE,
        };
        let (_, (name, file)) = target.0.with_draft_name(|name| {
            Ok((Wide::of(name.text())?, File::create(name.text(), GENERIC_WRITE, CREATE_NEW, &raw const security)?))
        })?;
        Ok(Self { file, target, name: Some(name) })
    }

    /// Fails with `ERROR_ALREADY_EXISTS` if the target has come to exist.
    pub fn publish_as_new(mut self) -> Result<(), Error> {
        self.rename(0)
    }

    pub fn publish(mut self) -> Result<(), Error> {
        let mut tries = 1..TRIES_TO_REPLACE;
        loop {
            match self.rename(MOVEFILE_REPLACE_EXISTING) {
                Err(error)
                    if [ERROR_ACCESS_DENIED, ERROR_SHARING_VIOLATION].map(failure).contains(&error)
                        && tries.next().is_some() =>
                {
                    pause();
                }
                result => return result,
            }
        }
    }

    fn rename(&mut self, flags: MOVE_FILE_FLAGS) -> Result<(), Error> {
        if let Some(name) = &self.name {
            let to = Wide::of(self.target.0.text())?;
            // SAFETY: both names end with a NUL.
            succeeded(unsafe { MoveFileExW(name.as_ptr(), to.as_ptr(), flags | MOVEFILE_WRITE_THROUGH) })?;
        }
        self.name = None;
        Ok(())
    }
}

impl Drop for Draft<'_> {
    fn drop(&mut self) {
        if let Some(name) = &self.name {
            // SAFETY: the name ends with a NUL. The error that led here is the one to report.
            unsafe { DeleteFileW(name.as_ptr()) };
        }
    }
}
