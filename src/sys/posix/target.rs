//! The place that a path leads to.

use core::ffi::CStr;

use super::{File, call, call_libc, large_files};
use crate::Error;
use crate::sys::Buffer;
use crate::sys::path::Path;

const PATH_BYTES: usize = libc::PATH_MAX as usize;
/// Linux's own limit.
const MOST_SYMLINKS: usize = 40;

/// Where a file is or will be, past any symlinks.
pub struct Target {
    pub(super) path: Path,
    pub(super) folder: Path,
}

impl Target {
    pub fn resolve(path: &CStr) -> Result<Self, Error> {
        let mut path = Path::join(path.to_bytes(), b"")?;
        for _ in 0..MOST_SYMLINKS {
            let Some(status) =
                status_of(path.text(), false).ok().filter(|status| status.st_mode & libc::S_IFMT == libc::S_IFLNK)
            else {
                return Ok(Self { folder: path.beside(b".")?, path });
            };
            // /dev/stdout and /proc/self/fd/N name an open file, whose holder would miss a new one.
            if is_in_proc(&status) {
                return Err(super::BUSY);
            }
            let mut link = Buffer::zeroed(PATH_BYTES)?;
            let len = call(|| rustix::fs::readlinkat_raw(rustix::fs::CWD, path.text(), &mut link[..]))?;
            path = match link.get(..len).unwrap_or_default() {
                absolute @ [b'/', ..] => Path::join(absolute, b"")?,
                relative => path.beside(relative)?,
            };
        }
        Err(Error::System(libc::ELOOP))
    }

    /// Makes a change of names last. A folder may be writable and yet not readable.
    pub fn sync_folder(&self) -> Result<(), Error> {
        File::with_flags(self.folder.text(), libc::O_RDONLY, 0).map_or(Ok(()), |folder| folder.sync())
    }
}

#[inline(never)]
pub fn status_of(path: &CStr, follow_link: bool) -> Result<large_files::stat, Error> {
    // SAFETY: the path is a C string, and all zeros is a valid status.
    unsafe {
        let mut status = core::mem::zeroed();
        call_libc(|| if follow_link { large_files::stat } else { large_files::lstat }(path.as_ptr(), &raw mut status))
            .map(|_| status)
    }
}

fn is_in_proc(link: &large_files::stat) -> bool {
    status_of(c"/proc/self", false).is_ok_and(|proc| proc.st_dev == link.st_dev)
}

/// A path that still leads to the file after the program has changed its folder.
pub fn absolute(path: &CStr) -> Result<Path, Error> {
    let mut folder = Buffer::zeroed(PATH_BYTES)?;
    // SAFETY: the range is the buffer, less a byte that stays 0.
    let is_relative = !path.to_bytes().starts_with(b"/")
        && unsafe { !libc::getcwd(folder.as_mut_ptr().cast(), PATH_BYTES - 1).is_null() };
    let folder = if is_relative { CStr::from_bytes_until_nul(&folder).unwrap_or_default() } else { c"" };
    Path::join(folder.to_bytes(), if is_relative { b"/" } else { b"" })?.beside(path.to_bytes())
}
