//! `bloom_add`, `bloom_check` and `bloomx_remove`. Each is compiled once for each usual tag, so that a
//! usual filter takes some twenty instructions, saves no register and ends in a tail call to its kernel.
//!
//! # Safety
//! Each function has the contract of every export: see [`super`].

use core::ffi::{c_int, c_void};
use core::slice;

use super::handle::{bloom, to_read, to_write};
use super::tag::Tag;
use super::{bytes, complain};
use crate::array::{ReadOnly, Writable};
use crate::kind::{self, Add, Check, Layout, Remove, with_layout};
use crate::plan::Version;
use crate::simd::opaque_ref;
use crate::{Error, Kind};

/// The values of `CALL`.
pub const CHECK: u8 = 0;
pub const ADD: u8 = 1;
pub const REMOVE: u8 = 2;

/// A negative `len` is refused.
#[inline(always)]
pub unsafe fn call<const CALL: u8>(handle: *const bloom, buffer: *const c_void, len: c_int) -> c_int {
    // SAFETY: the pointers are NULL or valid, and each tag that is passed on is the filter's.
    unsafe {
        let (Some(filter), false, 0..) = (handle.as_ref(), buffer.is_null(), len) else {
            return in_general::<CALL>(handle, buffer, len as usize);
        };
        let (tag, plain) = (Tag(filter.ready), |kind| Tag::new(kind, Version::Two, 0));
        if tag == plain(Kind::Classic) {
            with_kind::<CALL>(filter, plain(Kind::Classic), Kind::Classic, buffer, len)
        } else if Tag(opaque_ref(filter).ready) == plain(Kind::Blocked) {
            // Reading the tag again keeps LLVM from testing for a classic filter last, which costs that 4 instructions.
            with_kind::<CALL>(filter, plain(Kind::Blocked), Kind::Blocked, buffer, len)
        } else if tag == plain(Kind::Counting) {
            with_kind::<CALL>(filter, plain(Kind::Counting), Kind::Counting, buffer, len)
        } else if tag.kind() == Some(Kind::Blocked) {
            with_kind::<CALL>(filter, tag, Kind::Blocked, buffer, len)
        } else {
            less_usual::<CALL>(filter, buffer, len)
        }
    }
}

/// A function of its own, so that the registers which it saves cost the usual filters nothing.
#[inline(never)]
unsafe extern "C" fn less_usual<const CALL: u8>(filter: &bloom, buffer: *const c_void, len: c_int) -> c_int {
    let tag = Tag(filter.ready);
    // SAFETY: the key is valid, and the tag and the kind that are passed on are the filter's.
    unsafe {
        match filter.identify() {
            Some((Kind::Growing, _)) => with_kind::<CALL>(filter, tag, Kind::Growing, buffer, len),
            Some((Kind::Window, _)) => with_kind::<CALL>(filter, tag, Kind::Window, buffer, len),
            Some((Kind::Classic, _)) => with_kind::<CALL>(filter, tag, Kind::Classic, buffer, len),
            Some((Kind::Counting, Version::Two)) => with_kind::<CALL>(filter, tag, Kind::Counting, buffer, len),
            _ => in_general::<CALL>(filter, buffer, len as usize),
        }
    }
}

/// `tag` and `kind` are the filter's, which is not of version 1. The key is valid.
#[inline(always)]
unsafe fn with_kind<const CALL: u8>(handle: &bloom, tag: Tag, kind: Kind, buffer: *const c_void, len: c_int) -> c_int {
    // SAFETY: the caller has identified the filter, and has checked the key.
    unsafe {
        let key = slice::from_raw_parts(buffer.cast(), len as usize);
        if CALL == CHECK {
            if let Ok(filter) = handle.lend::<ReadOnly>(tag, kind, Version::Two) {
                return with_layout!(filter.plan, |L| L::one_key(Check, filter.parts(), key));
            }
        } else if let Ok(filter) = handle.lend::<Writable>(tag, kind, Version::Two) {
            let (plan, memory, sharing) = (&filter.plan, &filter.memory, filter.memory.sharing());
            with_layout!(plan, |L| if CALL == ADD {
                return kind::write::<L>(Add, plan, memory, sharing, key);
            } else if L::REMOVES {
                return kind::write::<L>(Remove, plan, memory, sharing, key);
            });
        }
        in_general::<CALL>(handle, buffer, len as usize)
    }
}

#[cold]
#[inline(never)]
pub unsafe extern "C" fn in_general<const CALL: u8>(handle: *const bloom, buffer: *const c_void, len: usize) -> c_int {
    // SAFETY: the pointers are NULL or valid, by the contract of every export.
    let answer = || unsafe {
        let key = bytes(buffer, len);
        if CALL == CHECK {
            return to_read(handle).and_then(|filter| Ok(kind::check(&filter.plan, &filter.memory, key?)));
        }
        let filter = to_write(handle)?;
        let (plan, memory, sharing) = (&filter.plan, &filter.memory, filter.memory.sharing());
        if CALL == ADD { Ok(kind::add(plan, memory, sharing, key?)) } else { kind::remove(plan, memory, sharing, key?) }
    };
    answer().unwrap_or_else(|error: Error| if CALL == REMOVE { error.code() } else { complain(handle, error) })
}
