//! `bloom_add` and `bloom_check`. The common case takes some twenty instructions, saves no register
//! and ends in a jump to its kernel; all else goes to a general function.
//!
//! # Safety
//! Each function has the contract of every export.

use std::ffi::{c_int, c_void};

use super::handle::{bloom, to_read, to_write};
use super::{bytes, complain};
use crate::{Kind, cpu};

/// Repeats `$body` for each kind, with `$kind` a constant.
macro_rules! for_each_kind {
    (|$kind:ident| $body:expr) => {
        for_each_kind!(|$kind| $body, Classic, Blocked, Counting)
    };
    (|$kind:ident| $body:expr, $($name:ident),*) => {$({
        let $kind = Kind::$name;
        $body
    })*};
}

/// The key, unless the pointer or the length is unusual.
#[inline(always)]
unsafe fn common_key<'a>(buffer: *const c_void, len: c_int) -> Option<&'a [u8]> {
    // SAFETY: the contract.
    (!buffer.is_null() && len >= 0).then(|| unsafe { std::slice::from_raw_parts(buffer.cast(), len as usize) })
}

#[inline(always)]
pub unsafe fn check(handle: *const bloom, buffer: *const c_void, len: c_int) -> c_int {
    // SAFETY: the contract.
    unsafe {
        if let (Some(handle), Some(key)) = (handle.as_ref(), common_key(buffer, len)) {
            for_each_kind!(|kind| if let Some(filter) = handle.to_read_as(kind) {
                return filter.check_code(key);
            });
        }
        cpu::unlikely();
        check_in_general(handle, buffer, len)
    }
}

#[inline(always)]
pub unsafe fn add(handle: *const bloom, buffer: *const c_void, len: c_int) -> c_int {
    // SAFETY: the contract.
    unsafe {
        if let (Some(handle), Some(key)) = (handle.as_ref(), common_key(buffer, len)) {
            for_each_kind!(|kind| if let Some(filter) = handle.to_write_as(kind, false)
                && let Some(answer) = filter.add_without_turn(key)
            {
                return answer;
            });
            cpu::barrier();
            for_each_kind!(|kind| if let Some(filter) = handle.to_write_as(kind, true) {
                return filter.add_code(filter.memory.sharing(), key);
            });
        }
        cpu::unlikely();
        add_in_general(handle, buffer, len)
    }
}

#[inline(never)]
unsafe fn check_in_general(handle: *const bloom, buffer: *const c_void, len: c_int) -> c_int {
    // SAFETY: the contract.
    unsafe {
        match to_read(handle) {
            Ok(filter) => bytes(buffer, len as usize).map_or(-1, |key| filter.check_code(key)),
            Err(why) => complain(handle, why),
        }
    }
}

#[inline(never)]
unsafe fn add_in_general(handle: *const bloom, buffer: *const c_void, len: c_int) -> c_int {
    // SAFETY: the contract.
    unsafe {
        match to_write(handle) {
            Ok(filter) => bytes(buffer, len as usize).map_or(-1, |key| filter.add_code(filter.memory.sharing(), key)),
            Err(why) => complain(handle, why),
        }
    }
}
