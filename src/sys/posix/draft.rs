//! A new file that takes an old one's place, with its mode and attributes.
//!
//! The usual crates for this allocate, and a failed allocation in Rust aborts the process.

use rustix::fs::{self, CWD, FlockOperation, Mode};

use super::target::{Target, status_of};
use super::{EXISTS, File, call, extras};
use crate::Error;
use crate::sys::path::Path;

/// A file that is being written. Unless it is published, dropping it removes it.
pub struct Draft<'a> {
    pub file: File,
    target: &'a Target,
    name: Option<Path>,
}

impl<'a> Draft<'a> {
    /// A draft without a name leaves no litter after a kill, but not every system has such.
    pub fn create(target: &'a Target, named: bool) -> Result<Self, Error> {
        let old = status_of(target.path.text(), true).ok();
        if named || old.is_some() {
            check_that_names_can_change(target)?;
        }
        // Nobody may open it before it has the old file's permissions.
        let mode = if old.is_some() { 0o600 } else { 0o644 };
        let draft = if named {
            let create =
                |name: &Path| File::with_flags(name.text(), libc::O_WRONLY | libc::O_CREAT | libc::O_EXCL, mode);
            target.path.with_draft_name(create).map(|(name, file)| Self { file, target, name: Some(name) })?
        } else {
            Self { file: extras::create_unnamed(target.folder.text(), mode)?, target, name: None }
        };
        if let Some(old) = old {
            let File { descriptor, status, .. } = &draft.file;
            // Sandboxes kill a process for `fchown`, so such a file is written in place.
            if (old.st_uid, old.st_gid) != (status.st_uid, status.st_gid) {
                return Err(Error::System(libc::EPERM));
            }
            extras::copy_attributes(target.path.text(), &draft.file)?;
            if old.st_mode != status.st_mode {
                call(|| fs::fchmod(descriptor, Mode::from_raw_mode(old.st_mode)))?;
            }
        }
        Ok(draft)
    }

    /// Fails with EEXIST if the target has come to exist.
    pub fn publish_as_new(self) -> Result<(), Error> {
        let (target, Some(name)) = (self.target.path.text(), &self.name) else {
            return extras::give_name(&self.file, self.target.path.text());
        };
        match call(|| fs::link(name.text(), target)) {
            // Some file systems have no hard links. Creators then take turns, by a lock on the folder.
            Err(error) if error != EXISTS => {
                let folder = File::with_flags(self.target.folder.text(), libc::O_RDONLY, 0)?;
                call(|| fs::flock(folder.descriptor, FlockOperation::LockExclusive))?;
                let result = if status_of(target, false).is_ok() { Err(EXISTS) } else { self.publish() };
                result.and(call(|| fs::flock(folder.descriptor, FlockOperation::Unlock)))
            }
            result => result,
        }
    }

    pub fn publish(mut self) -> Result<(), Error> {
        let name = match self.name.take() {
            Some(name) => name,
            None => match extras::give_name(&self.file, self.target.path.text()) {
                Err(Error::System(libc::EEXIST)) => {
                    self.target.path.with_draft_name(|name| extras::give_name(&self.file, name.text()))?.0
                }
                result => return result,
            },
        };
        rename(self.name.insert(name), &self.target.path)?;
        self.name = None;
        Ok(())
    }
}

impl Drop for Draft<'_> {
    fn drop(&mut self) {
        if let Some(name) = &self.name {
            // The error that led here is the one to report.
            let _ = remove(name);
        }
    }
}

/// A name that could neither be moved nor removed would stay for good. A sandbox refuses these calls
/// even for a name that does not exist.
fn check_that_names_can_change(target: &Target) -> Result<(), Error> {
    let absent = target.path.beside(b".bloom-save-")?;
    match [rename(&absent, &absent), remove(&absent)] {
        [Err(Error::System(libc::ENOENT)), Err(Error::System(libc::ENOENT))]
            if !extras::is_append_only(target.folder.text()) =>
        {
            Ok(())
        }
        _ => Err(Error::System(libc::EPERM)),
    }
}

fn rename(from: &Path, to: &Path) -> Result<(), Error> {
    call(|| fs::renameat(CWD, from.text(), CWD, to.text()))
}

fn remove(name: &Path) -> Result<(), Error> {
    call(|| fs::unlink(name.text()))
}
