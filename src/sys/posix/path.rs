//! The place that a path leads to. Paths lie on the heap, since each may take 4 KB.

use core::ffi::CStr;

use super::{File, call, linux};
use crate::Error;
use crate::sys::Buffer;

const PATH_BYTES: usize = libc::PATH_MAX as usize;
/// Linux's own limit.
const MOST_SYMLINKS: usize = 40;

pub struct Path(Buffer);

impl Path {
    #[inline(never)]
    fn join(front: &[u8], back: &[u8]) -> Result<Self, Error> {
        let mut buffer = Buffer::zeroed(front.len() + back.len() + 1)?;
        buffer.iter_mut().zip(front.iter().chain(back)).for_each(|(to, from)| *to = *from);
        Ok(Self(buffer))
    }

    pub fn text(&self) -> &CStr {
        CStr::from_bytes_until_nul(&self.0).unwrap_or_default()
    }

    /// Another name in the same folder.
    #[inline(never)]
    pub fn beside(&self, name: &[u8]) -> Result<Self, Error> {
        let mut folder = self.text().to_bytes();
        while let [front @ .., last] = folder
            && *last != b'/'
        {
            folder = front;
        }
        Self::join(folder, name)
    }
}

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
            if linux::is_in_proc(&status) {
                return Err(Error::System(libc::EBUSY));
            }
            let mut link = Buffer::zeroed(PATH_BYTES)?;
            // SAFETY: the path is a C string, and the range is the buffer.
            let len = call(|| unsafe { libc::readlink(path.text().as_ptr(), link.as_mut_ptr().cast(), PATH_BYTES) })?;
            path = match link.get(..len as usize).unwrap_or_default() {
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
pub fn status_of(path: &CStr, follow_link: bool) -> Result<libc::stat, Error> {
    // SAFETY: the path is a C string, and all zeros is a valid status.
    unsafe {
        let mut status = core::mem::zeroed();
        call(|| if follow_link { libc::stat } else { libc::lstat }(path.as_ptr(), &raw mut status)).map(|_| status)
    }
}

/// `prefix`, and then `number` in decimal.
#[inline(never)]
pub fn numbered(prefix: &CStr, number: u64) -> Result<Path, Error> {
    let mut text = Buffer::zeroed(prefix.count_bytes() + 21)?;
    // SAFETY: the format fits its arguments, and the range is the buffer.
    unsafe { libc::snprintf(text.as_mut_ptr().cast(), text.len(), c"%s%llu".as_ptr(), prefix.as_ptr(), number) };
    Ok(Path(text))
}
