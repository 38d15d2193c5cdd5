//! Puts a new file in an old one's place, with its mode, owner and attributes.
//!
//! The usual crates for this allocate, and a failed allocation in Rust aborts the process.

use std::ffi::CStr;
use std::os::fd::{AsRawFd, OwnedFd};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use rustix::fs::{self, AtFlags, CWD, Gid, Mode, OFlags, Uid, XattrFlags};
use rustix::io::{self, Errno};

use crate::cells::Heap;

const PATH_BYTES: usize = libc::PATH_MAX as usize;
/// The kernel's own limits.
const MOST_SYMLINKS: usize = 40;
const MOST_ATTRIBUTE_BYTES: usize = 64 << 10;

/// The folder and name that a path leads to, past any symlinks. The file need not exist.
pub struct Target {
    folder: OwnedFd,
    path: [u8; PATH_BYTES],
    name_at: usize,
}

impl Target {
    pub fn resolve(path: &CStr) -> io::Result<Self> {
        let mut buffer = [0; PATH_BYTES];
        buffer
            .get_mut(..path.count_bytes())
            .ok_or(Errno::NAMETOOLONG)?
            .iter_mut()
            .zip(path.to_bytes())
            .for_each(|(to, from)| *to = *from);
        let mut target = Self::split(None, buffer)?;
        for _ in 0..MOST_SYMLINKS {
            let mut link = [0; PATH_BYTES];
            match fs::readlinkat_raw(&target.folder, target.name(), &mut link) {
                Err(Errno::INVAL | Errno::NOENT) => return Ok(target),
                result => result?,
            };
            // /dev/stdout and /proc/self/fd/N name an open file, whose holder would miss a new one.
            if fs::fstatfs(&target.folder)?.f_type == fs::PROC_SUPER_MAGIC {
                return Err(Errno::BUSY);
            }
            target = Self::split(Some(&target.folder), link)?;
        }
        Err(Errno::LOOP)
    }

    fn split(from: Option<&OwnedFd>, path: [u8; PATH_BYTES]) -> io::Result<Self> {
        let name_at = text(&path).to_bytes().iter().rposition(|&byte| byte == b'/').map_or(0, |slash| slash + 1);
        let mut folder = path;
        folder.iter_mut().skip(name_at).zip(*b".\0").for_each(|(to, from)| *to = from);
        let from = from.map_or(CWD, std::os::fd::AsFd::as_fd);
        let folder =
            fs::openat(from, text(&folder), OFlags::PATH | OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty())?;
        Ok(Self { folder, path, name_at })
    }

    fn name(&self) -> &CStr {
        text(self.path.get(self.name_at..).unwrap_or_default())
    }

    /// The folder, open for a sync. `None` if it may be written but not read.
    pub fn open_folder(&self) -> io::Result<Option<OwnedFd>> {
        match fs::openat(&self.folder, c".", OFlags::RDONLY | OFlags::CLOEXEC, Mode::empty()) {
            Err(Errno::ACCESS) => Ok(None),
            result => result.map(Some),
        }
    }
}

/// A file that is being written. It has no name if the file system allows, so a kill leaves no litter.
pub struct Draft<'a> {
    pub file: OwnedFd,
    target: &'a Target,
    name: Option<Name>,
}

impl<'a> Draft<'a> {
    pub fn create(target: &'a Target, old: Option<&OwnedFd>) -> io::Result<Self> {
        let flags = OFlags::WRONLY | OFlags::CLOEXEC;
        // Nobody may open it before it has the old file's permissions.
        let mode = Mode::from_raw_mode(if old.is_some() { 0o600 } else { 0o644 });
        let draft = match fs::openat(&target.folder, c".", flags | OFlags::TMPFILE, mode) {
            Ok(file) if fs::stat(text(&path_in_proc(&file))).is_ok() => Self { file, target, name: None },
            _ => {
                let (name, file) = with_fresh_name(|name| {
                    fs::openat(&target.folder, name, flags | OFlags::CREATE | OFlags::EXCL, mode)
                })?;
                Self { file, target, name: Some(name) }
            }
        };
        if let Some(old) = old {
            let (wanted, has) = (fs::fstat(old)?, fs::fstat(&draft.file)?);
            if (wanted.st_uid, wanted.st_gid) != (has.st_uid, has.st_gid) {
                fs::fchown(
                    &draft.file,
                    Some(Uid::from_raw_unchecked(wanted.st_uid)),
                    Some(Gid::from_raw_unchecked(wanted.st_gid)),
                )?;
            }
            copy_attributes(old, &draft.file)?;
            fs::fchmod(&draft.file, Mode::from_raw_mode(wanted.st_mode))?;
        }
        Ok(draft)
    }

    pub fn publish(mut self) -> io::Result<()> {
        let folder = &self.target.folder;
        let name = match self.name {
            Some(name) => name,
            None => {
                with_fresh_name(|name| {
                    fs::linkat(CWD, text(&path_in_proc(&self.file)), folder, name, AtFlags::SYMLINK_FOLLOW)
                })?
                .0
            }
        };
        self.name = Some(name);
        fs::renameat(folder, text(&name), folder, self.target.name())?;
        self.name = None;
        Ok(())
    }
}

impl Drop for Draft<'_> {
    fn drop(&mut self) {
        if let Some(name) = &self.name {
            // The error that led here is the one to report.
            let _ = fs::unlinkat(&self.target.folder, text(name), AtFlags::empty());
        }
    }
}

/// Extended attributes hold the access control list and the security label.
fn copy_attributes(from: &OwnedFd, to: &OwnedFd) -> io::Result<()> {
    // The draft may have inherited a list from its folder. If it has none, this fails harmlessly.
    let _ = fs::fremovexattr(to, c"system.posix_acl_access");
    // Any name at all overflows this buffer.
    if matches!(fs::flistxattr(from, &mut [0_u8; 1]), Ok(0) | Err(Errno::OPNOTSUPP)) {
        return Ok(());
    }
    let mut buffer = Heap::zeroed(2 * MOST_ATTRIBUTE_BYTES, false).map_err(|_| Errno::NOMEM)?;
    let (names, value) = buffer.bytes().split_at_mut_checked(MOST_ATTRIBUTE_BYTES).ok_or(Errno::NOMEM)?;
    fs::flistxattr(from, &mut *names)?;
    for name in names.split_inclusive(|&byte| byte == 0).map(text).take_while(|name| !name.is_empty()) {
        let len = fs::fgetxattr(from, name, &mut *value)?;
        fs::fsetxattr(to, name, value.get(..len).unwrap_or_default(), XattrFlags::empty())?;
    }
    Ok(())
}

/// A short C string.
type Name = [u8; 40];

fn with_fresh_name<T>(mut create: impl FnMut(&CStr) -> io::Result<T>) -> io::Result<(Name, T)> {
    static COUNT: AtomicU32 = AtomicU32::new(0);
    loop {
        let number = u64::from(std::process::id()) << 32 | u64::from(COUNT.fetch_add(1, Relaxed));
        let name = numbered(b".bloom-save-", number);
        match create(text(&name)) {
            Err(Errno::EXIST | Errno::INTR) => {}
            result => return result.map(|created| (name, created)),
        }
    }
}

fn path_in_proc(file: &OwnedFd) -> Name {
    numbered(b"/proc/thread-self/fd/", file.as_raw_fd().cast_unsigned().into())
}

fn numbered(prefix: &[u8], number: u64) -> Name {
    let places = number.checked_ilog10().unwrap_or(0) + 1;
    let digits = (0..places).rev().map(|place| b'0' + (number / 10_u64.pow(place).max(1) % 10) as u8);
    let mut name = [0; _];
    name.iter_mut().zip(prefix.iter().copied().chain(digits)).for_each(|(to, from)| *to = from);
    name
}

/// The string at the start of a buffer; empty if it has no end.
fn text(buffer: &[u8]) -> &CStr {
    CStr::from_bytes_until_nul(buffer).unwrap_or_default()
}
