//! What stands in for the extras of Linux on any other POSIX system.

mod lock;

use core::ffi::CStr;
use core::ptr::NonNull;

use super::File;
use crate::Error;

const NOT_OFFERED: Error = Error::System(libc::ENOSYS);

pub fn process_has_one_thread() -> bool {
    false
}

pub fn advise_huge_pages(_mapping: NonNull<u8>, _len: usize) {}

pub fn is_in_memory(_file: &File) -> bool {
    false
}

pub fn mapping_keeps_locks(_file: &File) -> bool {
    false
}

/// `posix_fallocate` would change the length, and macOS and ZFS lack it.
pub fn reserve(_file: &File, _len: u64) -> Result<(), Error> {
    Err(NOT_OFFERED)
}

pub fn create_unnamed(_folder: &CStr, _mode: u32) -> Result<File, Error> {
    Err(NOT_OFFERED)
}

pub fn give_name(_file: &File, _name: &CStr) -> Result<(), Error> {
    Err(NOT_OFFERED)
}

pub fn is_append_only(_folder: &CStr) -> bool {
    false
}

pub fn copy_attributes(_from: &CStr, _to: &File) -> Result<(), Error> {
    Ok(())
}
