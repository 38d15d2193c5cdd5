//! `bloom_add` and `bloom_check`. The common case takes some twenty instructions, saves no register
//! and ends in a jump to its kernel; all else goes to a general function.
//!
//! # Safety
//! Each function has the contract of every export.

use std::ffi::{c_int, c_void};

use super::handle::{bloom, to_read, to_write};
use super::{bytes, complain};
use crate::cpu;

/// Repeats `$body` for each kind, with `$kind` a constant.
macro_rules! for_each_kind {
    (|$kind:ident| $body:expr) => {
        for_each_kind!(|$kind| $body, Classic, Blocked, Counting)
    };
    (|$kind:ident| $body:expr, $($name:ident),*) => {$({
        let $kind = $crate::Kind::$name;
        $body;
        // Or LLVM makes a search tree, with a taken branch more on every way.
        cpu::barrier();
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
        if let (Some(handle), Some(key)) = (handle.as_ref(), common_key(buffer, len))
            && let Some(answer) = check_quickly(handle, key)
        {
            return answer;
        }
        cpu::unlikely();
        in_general(handle, buffer, len, check_silently)
    }
}

#[inline(always)]
pub unsafe fn add(handle: *const bloom, buffer: *const c_void, len: c_int) -> c_int {
    // SAFETY: the contract.
    unsafe {
        if let (Some(handle), Some(key)) = (handle.as_ref(), common_key(buffer, len))
            && let Some(answer) = add_quickly(handle, key)
        {
            return answer;
        }
        cpu::unlikely();
        in_general(handle, buffer, len, add_silently)
    }
}

/// Answers 0 or 1; or -1, without a message, if the struct is unusable.
pub type Silent = unsafe fn(&bloom, &[u8]) -> c_int;

#[inline(never)]
pub unsafe fn check_silently(handle: &bloom, key: &[u8]) -> c_int {
    // SAFETY: the contract.
    unsafe { check_quickly(handle, key) }.unwrap_or(-1)
}

#[inline(never)]
pub unsafe fn add_silently(handle: &bloom, key: &[u8]) -> c_int {
    #[inline(never)]
    unsafe fn slowly(handle: &bloom, key: &[u8]) -> c_int {
        // SAFETY: the contract.
        unsafe { to_write(handle) }.map_or(-1, |filter| filter.add(key).into())
    }
    // SAFETY: the contract.
    unsafe { add_quickly(handle, key).unwrap_or_else(|| slowly(handle, key)) }
}

#[inline(always)]
unsafe fn check_quickly(handle: &bloom, key: &[u8]) -> Option<c_int> {
    // SAFETY: the contract.
    unsafe {
        // The second pass would serve these too, but an exact tag takes fewer instructions to match.
        for_each_kind!(|kind| if let Some(filter) = handle.to_write_as(kind, false) {
            return Some(filter.check_code(key));
        });
        for_each_kind!(|kind| if let Some(filter) = handle.to_read_as(kind) {
            return Some(filter.check_code(key));
        });
    }
    None
}

#[inline(always)]
unsafe fn add_quickly(handle: &bloom, key: &[u8]) -> Option<c_int> {
    // SAFETY: the contract.
    unsafe {
        for_each_kind!(|kind| if let Some(filter) = handle.to_write_as(kind, false) {
            return filter.add_without_turn(key);
        });
        for_each_kind!(|kind| if let Some(filter) = handle.to_write_as(kind, true) {
            return filter.add_without_turn(key);
        });
    }
    None
}

/// Calls a silent function, and has libbloom's answers for all that can go wrong.
#[inline(never)]
unsafe fn in_general(handle: *const bloom, buffer: *const c_void, len: c_int, silent: Silent) -> c_int {
    // SAFETY: the contract.
    unsafe {
        let answer = handle.as_ref().zip(bytes(buffer, len as usize)).map_or(-1, |(handle, key)| silent(handle, key));
        if answer < 0
            && let Err(why) = to_read(handle)
        {
            return complain(handle, why);
        }
        answer
    }
}
