//! `bloom_add` and `bloom_check`. The usual filters take some twenty instructions, save no register
//! and end in a tail call to their kernel. All else goes to a general function.
//!
//! # Safety
//! Each function has the contract of every export.

use core::ffi::{c_int, c_void};

use super::handle::{Lent, bloom, to_read, to_write};
use super::tag::Tag;
use super::{bytes, complain};
use crate::array::{ReadOnly, Writable};
use crate::plan::Version;
use crate::{Error, Kind};

#[inline(always)]
pub unsafe fn check(handle: *const bloom, buffer: *const c_void, len: c_int) -> c_int {
    #[cold]
    #[inline(never)]
    unsafe extern "C" fn in_general(handle: *const bloom, buffer: *const c_void, len: c_int) -> c_int {
        // SAFETY: the contract.
        unsafe { to_read(handle).and_then(|filter| Ok(filter.check_any(bytes(buffer, len as usize)?))) }
            .unwrap_or_else(|error| complain(handle, error))
    }
    // SAFETY: the contract.
    unsafe {
        by_tag::<ReadOnly>(
            handle,
            buffer,
            len,
            |_| true,
            #[inline(always)]
            |filter, key| Some(filter.check_code(key)),
            in_general,
        )
    }
}

#[inline(always)]
pub unsafe fn add(handle: *const bloom, buffer: *const c_void, len: c_int) -> c_int {
    #[cold]
    #[inline(never)]
    unsafe extern "C" fn in_general(handle: *const bloom, buffer: *const c_void, len: c_int) -> c_int {
        // SAFETY: the contract.
        unsafe {
            to_write(handle)
                .and_then(|filter| Ok(filter.add_any(filter.memory.sharing(), bytes(buffer, len as usize)?)))
        }
        .unwrap_or_else(|error: Error| complain(handle, error))
    }
    // SAFETY: the contract.
    unsafe {
        by_tag::<Writable>(
            handle,
            buffer,
            len,
            Tag::is_writable,
            #[inline(always)]
            |filter, key| filter.add_quickly(filter.memory.sharing(), key),
            in_general,
        )
    }
}

/// Compiles `usual` once for each usual tag, as a constant, and once for all other blocked filters.
#[inline(always)]
unsafe fn by_tag<A>(
    handle: *const bloom,
    buffer: *const c_void,
    len: c_int,
    is_allowed: impl Fn(Tag) -> bool,
    usual: impl Fn(Lent<'_, A>, &[u8]) -> Option<c_int>,
    in_general: unsafe extern "C" fn(*const bloom, *const c_void, c_int) -> c_int,
) -> c_int {
    // SAFETY: the contract.
    unsafe {
        if let (Some(handle), false, 0..) = (handle.as_ref(), buffer.is_null(), len) {
            let key = core::slice::from_raw_parts(buffer.cast(), len as usize);
            macro_rules! try_tag {
                ($kind:ident, $flags:expr) => {
                    let tag = Tag::new(Kind::$kind, Version::Two, $flags);
                    if handle.ready == tag.0
                        && is_allowed(tag)
                        && let Ok(filter) = handle.lend(tag)
                    {
                        return usual(filter, key).unwrap_or_else(|| in_general(handle, buffer, len));
                    }
                };
            }
            try_tag!(Classic, 0);
            try_tag!(Blocked, 0);
            try_tag!(Counting, 0);
            try_tag!(Blocked, handle.ready & Tag::FLAGS);
        }
        in_general(handle, buffer, len)
    }
}

/// Only a counting filter of this version takes the short way.
#[inline(always)]
pub unsafe fn remove(handle: *const bloom, key: &[u8]) -> Result<c_int, Error> {
    #[cold]
    #[inline(never)]
    unsafe fn in_general(handle: *const bloom, key: &[u8]) -> Result<c_int, Error> {
        // SAFETY: the contract.
        unsafe { to_write(handle) }.and_then(|filter| filter.remove_code(filter.memory.sharing(), key))
    }
    let tag = Tag::new(Kind::Counting, Version::Two, 0);
    // SAFETY: the contract.
    unsafe {
        match handle.as_ref().filter(|handle| handle.ready == tag.0).map(|handle| handle.lend(tag)) {
            Some(Ok(filter)) => filter.remove_code(tag.sharing(), key),
            _ => in_general(handle, key),
        }
    }
}
