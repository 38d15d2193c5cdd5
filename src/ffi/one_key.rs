//! `bloom_add` and `bloom_check`. The usual filters take some twenty instructions, save no register
//! and end in a tail call to their kernel. Those whose header tells their kind take a second function,
//! and all else a general one.
//!
//! # Safety
//! Each function has the contract of every export.

use core::ffi::{c_int, c_void};
use core::slice;

use super::handle::{Access, Lent, bloom, to_read, to_write};
use super::tag::Tag;
use super::{bytes, complain};
use crate::array::{ReadOnly, Writable};
use crate::plan::Version;
use crate::simd::opaque_ref;
use crate::{Error, Kind};

/// One of the two calls.
pub trait Call {
    type Access: Access;

    fn is_allowed(tag: Tag) -> bool;

    /// `None` leaves the call to [`Call::in_general`].
    fn quickly(filter: Lent<'_, Self::Access>, key: &[u8]) -> Option<c_int>;

    unsafe fn in_general(handle: *const bloom, buffer: *const c_void, len: usize) -> Result<c_int, Error>;
}

pub struct Check;

impl Call for Check {
    type Access = ReadOnly;

    #[inline(always)]
    fn is_allowed(_: Tag) -> bool {
        true
    }

    #[inline(always)]
    fn quickly(filter: Lent<'_, ReadOnly>, key: &[u8]) -> Option<c_int> {
        filter.check_quickly(key)
    }

    #[inline(always)]
    unsafe fn in_general(handle: *const bloom, buffer: *const c_void, len: usize) -> Result<c_int, Error> {
        // SAFETY: the contract.
        unsafe { Ok(to_read(handle)?.check_any(bytes(buffer, len)?)) }
    }
}

pub struct Add;

impl Call for Add {
    type Access = Writable;

    #[inline(always)]
    fn is_allowed(tag: Tag) -> bool {
        tag.is_writable()
    }

    #[inline(always)]
    fn quickly(filter: Lent<'_, Writable>, key: &[u8]) -> Option<c_int> {
        filter.add_quickly(filter.memory.sharing(), key)
    }

    #[inline(always)]
    unsafe fn in_general(handle: *const bloom, buffer: *const c_void, len: usize) -> Result<c_int, Error> {
        // SAFETY: the contract.
        unsafe { to_write(handle).and_then(|filter| Ok(filter.add_any(filter.memory.sharing(), bytes(buffer, len)?))) }
    }
}

/// Compiles the call once for each usual tag, as a constant, and once for all other blocked filters.
#[inline(always)]
pub unsafe fn call<C: Call>(handle: *const bloom, buffer: *const c_void, len: c_int) -> c_int {
    // SAFETY: the contract.
    unsafe {
        if let (Some(handle), false, 0..) = (handle.as_ref(), buffer.is_null(), len) {
            let tag = |kind, flags| Tag::new(kind, Version::Two, flags);
            macro_rules! try_tag {
                ($tag:expr) => {
                    // LLVM would test the classic tag last. This saves that kind 4 instructions, and costs counting 6.
                    if opaque_ref(handle).ready == $tag.0 {
                        return with_tag::<C>(handle, $tag, buffer, len);
                    }
                };
            }
            try_tag!(tag(Kind::Classic, 0));
            try_tag!(tag(Kind::Blocked, 0));
            try_tag!(tag(Kind::Counting, 0));
            try_tag!(tag(Kind::Blocked, handle.ready & Tag::FLAGS));
            return by_header::<C>(handle, buffer, len);
        }
        in_general::<C>(handle, buffer, len)
    }
}

/// `tag` is the filter's, and the key is valid.
#[inline(always)]
unsafe fn with_tag<C: Call>(handle: &bloom, tag: Tag, buffer: *const c_void, len: c_int) -> c_int {
    // SAFETY: the contract, and the caller's promise.
    unsafe {
        if C::is_allowed(tag)
            && let Ok(filter) = handle.lend(tag)
            && let Some(answer) = C::quickly(filter, slice::from_raw_parts(buffer.cast(), len as usize))
        {
            return answer;
        }
        in_general::<C>(handle, buffer, len)
    }
}

/// Apart from [`call`], so that the registers which this saves cost the usual filters nothing.
#[inline(never)]
unsafe extern "C" fn by_header<C: Call>(handle: &bloom, buffer: *const c_void, len: c_int) -> c_int {
    // SAFETY: the contract, and the key is valid.
    unsafe {
        if handle.ready == Tag::BY_HEADER.0 && handle.has_generations() {
            with_tag::<C>(handle, Tag::BY_HEADER, buffer, len)
        } else {
            in_general::<C>(handle, buffer, len)
        }
    }
}

#[cold]
#[inline(never)]
unsafe extern "C" fn in_general<C: Call>(handle: *const bloom, buffer: *const c_void, len: c_int) -> c_int {
    // SAFETY: the contract.
    unsafe { C::in_general(handle, buffer, len as usize) }.unwrap_or_else(|error| complain(handle, error))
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
