//! POSIX, with the extras of Linux where it has them.

mod draft;
mod file;
mod large_files;
#[cfg(linux_extras)]
mod linux;
mod memory;
#[cfg(not(linux_extras))]
mod plain;
mod target;
mod thread;

pub(super) use draft::Draft;
#[cfg(all(arm_vectors, linux_extras))]
pub use extras::has_arm_crc;
pub use extras::process_has_one_thread;
#[cfg(restartable)]
pub use extras::restart::*;
pub use file::File;
#[cfg(linux_extras)]
use linux as extras;
pub use memory::{map_zeroed, sync_mapping, unmap, unmap_file};
#[cfg(not(linux_extras))]
use plain as extras;
pub(super) use target::Target;
pub use thread::*;

use crate::Error;

pub const NOT_FOUND: Error = Error::System(libc::ENOENT);
pub const TRY_AGAIN: Error = Error::System(libc::EAGAIN);
pub(super) const EXISTS: Error = Error::System(libc::EEXIST);
pub(super) const BAD_NAME: Error = Error::System(libc::EINVAL);
pub(super) const DISK_FULL: Error = Error::System(libc::ENOSPC);
/// Failures of the disk or of memory, which another way to save would meet too.
pub(super) const FAULTS: [Error; 4] =
    [DISK_FULL, Error::System(libc::EDQUOT), Error::System(libc::EIO), Error::System(libc::ENOMEM)];
pub(super) const SEPARATORS: &[u8] = b"/";

/// Makes a call that fails with -1 and `errno`, and again if a signal interrupted it.
fn call<T: PartialEq + From<i8>>(mut function: impl FnMut() -> T) -> Result<T, Error> {
    loop {
        match function() {
            result if result != T::from(-1) => return Ok(result),
            _ => unless_interrupted()?,
        }
    }
}

#[cold]
#[inline(never)]
fn unless_interrupted() -> Result<(), Error> {
    match errno::errno().0 {
        libc::EINTR => Ok(()),
        errno => Err(Error::System(errno)),
    }
}

/// Takes it for success if the file system or a sandbox does not offer a call at all.
fn optional<T>(result: Result<T, Error>) -> Result<(), Error> {
    match result {
        // The last two are one number on Linux, and two on macOS.
        Err(Error::System(errno))
            if [libc::EINVAL, libc::ENOSYS, libc::EPERM, libc::EOPNOTSUPP, libc::ENOTSUP].contains(&errno) =>
        {
            Ok(())
        }
        result => result.map(drop),
    }
}

#[cfg(feature = "capi")]
#[inline(never)]
pub fn set_errno(error: Error) {
    match error {
        Error::System(errno) => errno::set_errno(errno::Errno(errno)),
        Error::NoMemory => errno::set_errno(errno::Errno(libc::ENOMEM)),
        _ => {}
    }
}
