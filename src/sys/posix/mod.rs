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

pub use draft::Draft;
#[cfg(all(arm_vectors, linux_extras))]
pub use extras::has_arm_crc;
pub use extras::process_has_one_thread;
pub use file::File;
#[cfg(linux_extras)]
use linux as extras;
pub use memory::{map_zeroed, sync_mapping, unmap, unmap_file};
#[cfg(not(linux_extras))]
use plain as extras;
pub use target::{Target, absolute};
pub use thread::*;

use rustix::io::Errno;

use crate::Error;

pub const NOT_FOUND: Error = Error::System(libc::ENOENT);
pub const TRY_AGAIN: Error = Error::System(libc::EAGAIN);
pub const BUSY: Error = Error::System(libc::EBUSY);
pub const EXISTS: Error = Error::System(libc::EEXIST);
pub(super) const BAD_NAME: Error = Error::System(libc::EINVAL);
pub(super) const DISK_FULL: Error = Error::System(libc::ENOSPC);
/// Failures of the disk or of memory, which another way to save would meet too.
pub const FAULTS: [Error; 4] =
    [DISK_FULL, Error::System(libc::EDQUOT), Error::System(libc::EIO), Error::System(libc::ENOMEM)];
pub(super) const SEPARATORS: &[u8] = b"/";

/// Makes a call, and again if a signal interrupted it.
fn call<T>(function: impl FnMut() -> Result<T, Errno>) -> Result<T, Error> {
    rustix::io::retry_on_intr(function).map_err(|errno| Error::System(errno.raw_os_error()))
}

/// [`call`] for a function of the C library, which fails with -1 and `errno`.
fn call_libc<T: PartialEq + From<i8>>(mut function: impl FnMut() -> T) -> Result<T, Error> {
    call(|| {
        Some(function())
            .filter(|result| *result != T::from(-1))
            .ok_or_else(|| Errno::from_raw_os_error(errno::errno().0))
    })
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
