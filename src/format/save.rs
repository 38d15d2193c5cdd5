//! Saving to a path, so that a crash leaves the old filter or the new one.

use std::ffi::CStr;
use std::os::fd::{AsFd, OwnedFd};

use rustix::fs::{self, FallocateFlags, FileType, Mode, OFlags};
use rustix::io::{self, Errno, retry_on_intr};
use rustix::process::{Resource, getrlimit};

use super::target::{Draft, Target};
use super::write::{scratch_for, stored_len, write_array, write_to_stream};
use super::{Header, classic};
use crate::Error;
use crate::cells::{Cells, lock_to_write};
use crate::sizing::Plan;

pub fn save(plan: &Plan, cells: Cells<'_>, path: &CStr) -> Result<(), Error> {
    let mut scratch = scratch_for(cells)?;
    let mut contents =
        Contents { header: Header::of(plan), cells, len: stored_len(plan) as u64, scratch: scratch.bytes() };
    // Opening first leaves the permission check to the kernel: a rename would replace a read-only file.
    let old = match retry_on_intr(|| fs::open(path, OFlags::WRONLY | OFlags::CLOEXEC | OFlags::NOCTTY, Mode::empty())) {
        Ok(old) => old,
        Err(Errno::NOENT) => return Ok(replace(path, None, &mut contents)?),
        Err(errno) => return Err(errno.into()),
    };
    let status = fs::fstat(&old)?;
    if !FileType::from_raw_mode(status.st_mode).is_file() {
        write_to_stream(plan, cells, contents.scratch, |bytes| write_all(&old, bytes))?;
        return Ok(sync(&old)?);
    }
    // A rename would leave the file's other names with the old filter.
    if status.st_nlink <= 1 {
        match replace(path, Some(&old), &mut contents) {
            // The folder, the owner, the attributes or a mount forbid a new file in the old one's place.
            Err(
                Errno::ACCESS | Errno::PERM | Errno::ROFS | Errno::BUSY | Errno::XDEV | Errno::INVAL | Errno::OPNOTSUPP,
            ) => {}
            result => return Ok(result?),
        }
    }
    Ok(overwrite(&old, &mut contents)?)
}

fn replace(path: &CStr, old: Option<&OwnedFd>, contents: &mut Contents<'_>) -> io::Result<()> {
    let target = Target::resolve(path)?;
    let draft = Draft::create(&target, old)?;
    contents.reserve(&draft.file)?;
    contents.write(&draft.file, |_| Ok(()))?;
    sync(&draft.file)?;
    draft.publish()?;
    target.open_folder()?.map_or(Ok(()), |folder| sync(&folder))
}

/// The header is blank on disk from before the first byte changes until after the last, so this
/// library and libbloom both refuse a torn file.
fn overwrite(file: &OwnedFd, contents: &mut Contents<'_>) -> io::Result<()> {
    lock_to_write(file.as_fd())?;
    contents.reserve(file)?;
    contents.write(file, sync)?;
    retry_on_intr(|| fs::ftruncate(file, contents.len))?;
    sync(file)
}

struct Contents<'a> {
    header: Header,
    cells: Cells<'a>,
    len: u64,
    scratch: &'a mut [u8],
}

impl Contents<'_> {
    /// Meets a full disk or a size limit before anything changes. Writing past the limit would raise SIGXFSZ.
    fn reserve(&self, file: &OwnedFd) -> io::Result<()> {
        if getrlimit(Resource::Fsize).current.is_some_and(|limit| self.len > limit) {
            return Err(Errno::FBIG);
        }
        match retry_on_intr(|| fs::fallocate(file, FallocateFlags::KEEP_SIZE, 0, self.len)) {
            Err(Errno::OPNOTSUPP | Errno::NOSYS) => Ok(()),
            result => result,
        }
    }

    /// Writes a blank header, the array and then the real header, with `barrier` between them.
    fn write(&mut self, file: &OwnedFd, barrier: impl Fn(&OwnedFd) -> io::Result<()>) -> io::Result<()> {
        write_all(file, [0; classic::HEADER_BYTES].get(..self.header.bytes().len()).unwrap_or_default())?;
        barrier(file)?;
        let checksum = write_array(&self.header, self.cells, self.scratch, |piece| write_all(file, piece))?;
        barrier(file)?;
        fs::seek(file, fs::SeekFrom::Start(0))?;
        write_all(file, self.header.sealed(checksum).bytes())
    }
}

fn write_all(file: &OwnedFd, mut bytes: &[u8]) -> io::Result<()> {
    while !bytes.is_empty() {
        match retry_on_intr(|| io::write(file, bytes))? {
            0 => return Err(Errno::NOSPC),
            count => bytes = bytes.get(count..).unwrap_or_default(),
        }
    }
    Ok(())
}

/// Pipes and terminals have nothing to sync, and say so with EINVAL.
fn sync(file: &OwnedFd) -> io::Result<()> {
    match retry_on_intr(|| fs::fsync(file)) {
        Err(Errno::INVAL) => Ok(()),
        result => result,
    }
}
