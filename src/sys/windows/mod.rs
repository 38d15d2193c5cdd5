//! Windows. An [`Error::System`] holds a Win32 code, as `std` expects; C gets the nearest `errno`.

mod draft;
mod file;
mod lock;
mod memory;
mod wide;

use windows_sys::Win32::Foundation::*;
use windows_sys::Win32::System::Threading::{GetCurrentProcessId, Sleep};
use windows_sys::core::BOOL;

pub use draft::{Draft, Target};
pub use file::File;
pub use memory::{map_zeroed, sync_mapping, unmap, unmap_file};
pub use wide::absolute;

use crate::Error;

pub const NOT_FOUND: Error = failure(ERROR_FILE_NOT_FOUND);
pub const TRY_AGAIN: Error = failure(ERROR_RETRY);
pub const BUSY: Error = failure(ERROR_BUSY);
pub const EXISTS: Error = failure(ERROR_ALREADY_EXISTS);
pub(super) const BAD_NAME: Error = failure(ERROR_INVALID_NAME);
pub(super) const DISK_FULL: Error = failure(ERROR_DISK_FULL);
/// Failures of the disk or of memory, which another way to save would meet too.
pub const FAULTS: [Error; 5] = [
    DISK_FULL,
    failure(ERROR_HANDLE_DISK_FULL),
    failure(ERROR_DISK_QUOTA_EXCEEDED),
    failure(ERROR_IO_DEVICE),
    failure(ERROR_NOT_ENOUGH_MEMORY),
];
pub(super) const SEPARATORS: &[u8] = br"/\:";

const fn failure(code: WIN32_ERROR) -> Error {
    Error::System(code as i32)
}

fn last_error() -> Error {
    // SAFETY: GetLastError has no precondition.
    match unsafe { GetLastError() } {
        ERROR_FILE_EXISTS => EXISTS,
        code => failure(code),
    }
}

fn succeeded(result: BOOL) -> Result<(), Error> {
    if result == 0 { Err(last_error()) } else { Ok(()) }
}

#[cfg(feature = "capi")]
pub fn set_errno(error: Error) {
    // SAFETY: this is the signature in every C runtime of Windows.
    unsafe extern "C" {
        safe fn _set_errno(value: core::ffi::c_int) -> core::ffi::c_int;
    }
    let code = match error {
        Error::System(code) => code as WIN32_ERROR,
        Error::NoMemory => ERROR_NOT_ENOUGH_MEMORY,
        _ => return,
    };
    _set_errno(match code {
        ERROR_FILE_NOT_FOUND | ERROR_PATH_NOT_FOUND | ERROR_INVALID_DRIVE | ERROR_BAD_NETPATH => libc::ENOENT,
        ERROR_ACCESS_DENIED | ERROR_SHARING_VIOLATION | ERROR_WRITE_PROTECT => libc::EACCES,
        ERROR_BUSY | ERROR_LOCK_VIOLATION | ERROR_USER_MAPPED_FILE => libc::EBUSY,
        ERROR_DISK_FULL | ERROR_HANDLE_DISK_FULL | ERROR_DISK_QUOTA_EXCEEDED => libc::ENOSPC,
        ERROR_NOT_ENOUGH_MEMORY | ERROR_OUTOFMEMORY | ERROR_COMMITMENT_LIMIT => libc::ENOMEM,
        ERROR_INVALID_NAME => libc::EINVAL,
        ERROR_NO_UNICODE_TRANSLATION => libc::EILSEQ,
        ERROR_FILENAME_EXCED_RANGE => libc::ENAMETOOLONG,
        ERROR_BAD_DEVICE => libc::ENODEV,
        ERROR_RETRY => libc::EAGAIN,
        _ => libc::EIO,
    });
}

pub fn process_has_one_thread() -> bool {
    false
}

pub fn this_process() -> usize {
    // SAFETY: GetCurrentProcessId has no precondition.
    unsafe { GetCurrentProcessId() as usize }
}

pub fn pause() {
    // SAFETY: Sleep takes any number.
    unsafe { Sleep(1) };
}

/// Windows has no signals that interrupt a thread, and does not cancel one.
pub struct Undisturbed;

impl Undisturbed {
    pub fn begin() -> Self {
        Self
    }
}

pub use {Undisturbed as SignalsHeld, Undisturbed as Uncancellable};

/// # Safety
/// None; it is `unsafe` on POSIX.
#[cfg(feature = "capi")]
pub unsafe fn cancellation_point() {}
