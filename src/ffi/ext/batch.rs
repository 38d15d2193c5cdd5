//! Many keys in one call.

use core::ffi::c_void;
use core::slice;

use super::{bytes, status};
use crate::Error;
use crate::array::Answers;
use crate::batch::{self, Column, Keys};
use crate::ffi::handle::{bloom, to_read, to_write};

/// One key of a batch. `data` may be NULL if `len` is 0.
#[repr(C)]
pub struct bloomx_key {
    pub data: *const c_void,
    pub len: usize,
}

/// Keys as they lie in one buffer of `size` bytes at `data`. There are `count` of them.
///
/// With `offsets`, key i runs from data[offsets[i]] to just before data[offsets[i + 1]], as in an Apache Arrow column
/// of strings. There are `count` + 1 offsets. They are signed, and have `offset_len` bytes each: 4 or 8.
///
/// If `offsets` is NULL, key i is the `key_len` bytes at data + i * stride. That fits a field in an array of rows,
/// and with a `stride` of 1 the overlapping windows of a sequence.
#[repr(C)]
pub struct bloomx_column {
    pub data: *const c_void,
    pub size: usize,
    pub count: usize,
    pub offsets: *const c_void,
    pub offset_len: usize,
    pub key_len: usize,
    pub stride: usize,
}

/// Adds `count` keys of `key_len` bytes each that lie back to back. The bits and answers are exactly
/// those of a loop over `bloom_add`. Unless it is NULL, `answers` gets a 0 or 1 for each key.
///
/// Returns how many answers were 1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomx_add_many(
    bloom: *mut bloom,
    keys: *const c_void,
    key_len: usize,
    count: usize,
    answers: *mut u8,
) -> i64 {
    // SAFETY: C passes pointers that are NULL or valid.
    status(|| unsafe { add(bloom, packed(keys, key_len, count)?, answers) })
}

/// Like `bloomx_add_many`, for `bloom_check`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomx_check_many(
    bloom: *const bloom,
    keys: *const c_void,
    key_len: usize,
    count: usize,
    answers: *mut u8,
) -> i64 {
    // SAFETY: C passes pointers that are NULL or valid.
    status(|| unsafe { check(bloom, packed(keys, key_len, count)?, answers) })
}

/// Like `bloomx_add_many`, for keys of any lengths.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomx_add_keys(
    bloom: *mut bloom,
    keys: *const bloomx_key,
    count: usize,
    answers: *mut u8,
) -> i64 {
    // SAFETY: C passes pointers that are NULL or valid.
    status(|| unsafe { add(bloom, listed(keys, count)?, answers) })
}

/// Like `bloomx_check_many`, for keys of any lengths.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomx_check_keys(
    bloom: *const bloom,
    keys: *const bloomx_key,
    count: usize,
    answers: *mut u8,
) -> i64 {
    // SAFETY: C passes pointers that are NULL or valid.
    status(|| unsafe { check(bloom, listed(keys, count)?, answers) })
}

/// Like `bloomx_add_many`, for the keys of a column. If its offsets fall, or a key leaves `size`, the call
/// gives BLOOMX_ELENGTH and adds nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomx_add_column(bloom: *mut bloom, column: *const bloomx_column, answers: *mut u8) -> i64 {
    // SAFETY: C passes pointers that are NULL or valid.
    status(|| unsafe { add(bloom, in_column(column)?, answers) })
}

/// Like `bloomx_add_column`, for `bloom_check`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomx_check_column(
    bloom: *const bloom,
    column: *const bloomx_column,
    answers: *mut u8,
) -> i64 {
    // SAFETY: C passes pointers that are NULL or valid.
    status(|| unsafe { check(bloom, in_column(column)?, answers) })
}

/// Like `bloomx_add_many`, for `bloomx_remove`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomx_remove_many(
    bloom: *mut bloom,
    keys: *const c_void,
    key_len: usize,
    count: usize,
    answers: *mut u8,
) -> i64 {
    // SAFETY: C passes pointers that are NULL or valid.
    status(|| unsafe { remove(bloom, packed(keys, key_len, count)?, answers) })
}

/// Like `bloomx_remove_many`, for keys of any lengths.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomx_remove_keys(
    bloom: *mut bloom,
    keys: *const bloomx_key,
    count: usize,
    answers: *mut u8,
) -> i64 {
    // SAFETY: C passes pointers that are NULL or valid.
    status(|| unsafe { remove(bloom, listed(keys, count)?, answers) })
}

/// # Safety
/// This and the functions below have the contract of every export: see [`crate::ffi`].
#[inline(always)]
unsafe fn add(handle: *mut bloom, keys: Keys<'_>, answers: *mut u8) -> Result<i64, Error> {
    // SAFETY: both pointers are NULL or valid, and `answers` has a byte for each key.
    let (filter, mut answers) = unsafe { (to_write(handle)?, places(answers, keys.count())) };
    Ok(batch::add(&filter.plan, &filter.memory, filter.memory.sharing(), &keys, &mut answers) as i64)
}

#[inline(always)]
unsafe fn remove(handle: *mut bloom, keys: Keys<'_>, answers: *mut u8) -> Result<i64, Error> {
    // SAFETY: both pointers are NULL or valid, and `answers` has a byte for each key.
    let (filter, mut answers) = unsafe { (to_write(handle)?, places(answers, keys.count())) };
    Ok(filter.remover()?(&keys, &mut answers) as i64)
}

#[inline(always)]
unsafe fn check(handle: *const bloom, keys: Keys<'_>, answers: *mut u8) -> Result<i64, Error> {
    // SAFETY: both pointers are NULL or valid, and `answers` has a byte for each key.
    let (filter, mut answers) = unsafe { (to_read(handle)?, places(answers, keys.count())) };
    Ok(batch::check(&filter.plan, &filter.memory, &keys, &mut answers) as i64)
}

#[inline(always)]
unsafe fn packed<'a>(keys: *const c_void, key_len: usize, count: usize) -> Result<Keys<'a>, Error> {
    let len = key_len.checked_mul(count).filter(|_| isize::try_from(count).is_ok()).ok_or(Error::BadLength)?;
    // SAFETY: `keys` is NULL or valid for all keys, whose total length has not overflowed.
    Ok(Keys::Packed { bytes: unsafe { bytes(keys, len) }?, len: key_len, count })
}

unsafe fn in_column<'a>(column: *const bloomx_column) -> Result<Keys<'a>, Error> {
    // SAFETY: the column is NULL or valid, and so are its data and its offsets for the lengths that it states.
    unsafe {
        let &bloomx_column { data, size, count, offsets, offset_len, key_len, stride } =
            column.as_ref().ok_or(Error::Null)?;
        let data = bytes(data, size)?;
        if offsets.is_null() {
            Column::with_stride(data, key_len, stride, count)
        } else {
            Column::with_offset_bytes(
                data,
                bytes(offsets, count.saturating_add(1).saturating_mul(offset_len))?,
                offset_len,
            )
        }
        .map(Keys::of_column)
    }
}

/// Looks at every key first, so that a bad one stops the batch before it changes anything.
#[inline(always)]
unsafe fn listed<'a>(keys: *const bloomx_key, count: usize) -> Result<Keys<'a>, Error> {
    // SAFETY: `keys` is NULL or valid for `count` keys. `bytes` checks the list, and then each key,
    // whose layout is that of a `Slice`.
    unsafe {
        if bytes(keys.cast(), count.saturating_mul(size_of::<bloomx_key>()))?.is_empty() {
            return Ok(Keys::Listed(&[]));
        }
        let list = slice::from_raw_parts(keys, count);
        // A NULL pointer or an impossible length sets the top bit. Few batches need a closer look.
        if list.iter().fold(0, |all, key| all | key.data.addr().wrapping_sub(1) | key.len).cast_signed() < 0 {
            list.iter().try_for_each(|key| bytes(key.data, key.len).map(drop))?;
        }
        Ok(Keys::Listed(slice::from_raw_parts(keys.cast(), count)))
    }
}

#[inline(always)]
unsafe fn places<'a>(answers: *mut u8, count: usize) -> Answers<'a> {
    if answers.is_null() {
        return Answers::of(&mut []);
    }
    // SAFETY: a pointer that is not NULL is valid for that many bytes, and any bytes are a `MaybeUninit`.
    Answers::uninit(unsafe { slice::from_raw_parts_mut(answers.cast(), count) })
}
