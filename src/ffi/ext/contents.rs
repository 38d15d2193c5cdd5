//! Single keys, copies, intersection and statistics.

use core::ffi::{c_int, c_void};
use core::ptr::{self, NonNull};

use super::{bytes, fill, status};
use crate::ffi::handle::{bloom, to_inspect, to_read, to_write, to_write_window};
use crate::ffi::libbloom::bloom_check;
use crate::ffi::one_key;
use crate::{Error, kind};

/// A filter as it stands now.
#[repr(C)]
pub struct bloomx_stats {
    /// One of the kinds above.
    pub kind: u32,
    /// The capacity. Unlike the field of `struct bloom`, it does not stop at UINT_MAX.
    pub entries: u64,
    /// The size of the array, with all that it has grown by.
    pub bytes: u64,
    /// The share of bits or cells that are in use.
    pub fill: f64,
    /// An estimate of the distinct keys; within 2% at capacity from 100,000 entries up. That does
    /// not hold after an intersection, which leaves bits of keys that it dropped: the estimate can
    /// then be most of the capacity with no key left. Nor does it hold for a saturated filter,
    /// or for a window, which counts a renewed key again.
    pub keys: f64,
    /// The chance that a key never added checks as present.
    pub error: f64,
    /// 1 if `error` clearly misses the request, or the keys of a filter with a fixed capacity clearly exceed that.
    pub overfull: u8,
    /// 1 if nearly every key checks as present. `keys` is then only a lower bound.
    pub saturated: u8,
    /// 0 if the keys were read from bytes that no checksum vouched for: a file of libbloom's, a live file that a
    /// crash had left or that was open already, or one whose checksum was skipped. Otherwise 1.
    pub verified: u8,
    pub reserved: [u64; 4],
}

/// `bloom_check`, for a const filter and a key of any length.
///
/// Returns 0 if the key was never added, or 1 if it may have been.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomx_check(bloom: *const bloom, key: *const c_void, len: usize) -> c_int {
    // SAFETY: C passes pointers that are NULL or valid, and `bloom_check` writes to nothing.
    unsafe {
        match (bloom.as_ref(), len.try_into()) {
            (Some(filter), Ok(len)) if filter.ready != 0 && !key.is_null() => bloom_check(bloom.cast_mut(), key, len),
            _ => status(|| {
                to_read(bloom).and_then(|filter| Ok(kind::check(&filter.plan, &filter.memory, bytes(key, len)?)))
            }),
        }
    }
}

/// Takes back one add of a key from a counting filter: a key added twice takes two removals.
///
/// Remove only keys that were added. A false positive looks present too, and removing it takes back
/// an add of another key, which is then lost.
///
/// Returns 1, or 0 if the key is absent and nothing changed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomx_remove(bloom: *mut bloom, key: *const c_void, len: usize) -> c_int {
    // SAFETY: C passes pointers that are NULL or valid.
    unsafe {
        match len.try_into() {
            Ok(len) => one_key::call::<{ one_key::REMOVE }>(bloom, key, len),
            Err(_) => one_key::in_general::<{ one_key::REMOVE }>(bloom, key, len),
        }
    }
}

/// Returns the adds of a key to a counting filter, less its removals. The count is never too low, and
/// too high no more often than a check is wrong. INT64_MAX means that a filter which ran out of room has lost count.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomx_count(bloom: *const bloom, key: *const c_void, len: usize) -> i64 {
    // SAFETY: C passes pointers that are NULL or valid.
    status(|| unsafe { to_read(bloom)?.count(bytes(key, len)?) }.map(|count| count.try_into().unwrap_or(i64::MAX)))
}

/// Gives a timed window the time, in the unit of its span. Call it before the adds and checks of that time.
/// Any thread or process may do so, as often as it likes; a time that is not later changes nothing. Once in a
/// span it clears half of the array. Keys that came before the first time belong to that time.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomx_advance_to(bloom: *mut bloom, now: u64) -> c_int {
    // SAFETY: C passes pointers that are NULL or valid.
    status(|| unsafe { to_write_window(bloom) }?.advance_to(now).map(|()| 0))
}

/// Always gives BLOOMX_EKIND, since a window that both adds and a clock age loses keys. Use `bloomx_init_timed`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomx_advance(bloom: *mut bloom) -> c_int {
    // SAFETY: C passes pointers that are NULL or valid.
    status(|| unsafe { to_write(bloom) }?.advance().map(|()| 0))
}

/// Makes `dest` an independent, writable copy of `src`. Like an init, it does not free `dest` first.
/// A copy onto itself does nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomx_copy(dest: *mut bloom, src: *const bloom) -> c_int {
    // SAFETY: C passes pointers that are NULL or valid.
    unsafe {
        if ptr::eq(dest, src) {
            return status(|| to_write(src).map(|_| 0));
        }
        fill(dest, || to_inspect(src)?.try_clone(), bloom::hold)
    }
}

/// Keeps in `dest` the keys that `src` has too; counting filters keep the lower count. More false
/// positives stay than in a filter built from the common keys alone.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomx_intersect(dest: *mut bloom, src: *const bloom) -> c_int {
    // SAFETY: C passes pointers that are NULL or valid.
    status(|| unsafe { to_write(dest)?.intersect(&*to_read(src)?) }.map(|()| 0))
}

/// Reads the whole array once, and fills `stats`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomx_stats(bloom: *const bloom, stats: *mut bloomx_stats) -> c_int {
    status(|| {
        // SAFETY: C passes pointers that are NULL or valid.
        let filter = unsafe { to_inspect(bloom) }?;
        let stats = NonNull::new(stats).ok_or(Error::Null)?;
        let (plan, now) = (filter.plan, filter.stats());
        let filled = bloomx_stats {
            kind: plan.kind as u32,
            entries: plan.entries,
            bytes: now.bytes as u64,
            fill: now.fill,
            keys: now.keys,
            error: now.error,
            overfull: now.overfull.into(),
            saturated: now.saturated.into(),
            verified: now.verified.into(),
            reserved: [0; 4],
        };
        // SAFETY: C passes pointers that are NULL or valid.
        unsafe { stats.write(filled) };
        Ok(0)
    })
}
