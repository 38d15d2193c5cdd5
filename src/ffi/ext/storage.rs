//! Files, buffers and mapped files.

use core::ffi::{c_char, c_int, c_void};

use super::init::{BLOOMX_NO_CHECKSUM, bloomx_params, plan_of};
use super::{bytes, fill, start_of, status};
use crate::ffi::file_name;
use crate::ffi::handle::{bloom, to_read, to_write};
use crate::{Error, Filter, View, storage};

/// `bloom_save`, with a code that names the cause.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomx_save(bloom: *const bloom, filename: *const c_char) -> c_int {
    // SAFETY: C passes pointers that are NULL or valid.
    status(|| unsafe { file_name(filename).and_then(|path| storage::save(to_read(bloom)?.parts(), path)).map(|()| 0) })
}

/// `bloom_load`, with a code that names the cause. If it fails, the struct is as it was.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomx_load(bloom: *mut bloom, filename: *const c_char) -> c_int {
    // SAFETY: C passes pointers that are NULL or valid.
    unsafe {
        fill(
            bloom,
            || storage::load(file_name(filename)?).map(Filter::from_parts).map_err(|(error, _)| error),
            bloom::hold,
        )
    }
}

/// Writes the bytes of `bloom_save` to `buffer`, if they fit in `capacity`.
///
/// Returns their number, whether they fit or not. Pass NULL and 0 to ask for it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomx_serialize(bloom: *const bloom, buffer: *mut c_void, capacity: usize) -> i64 {
    status(|| {
        // SAFETY: C passes pointers that are NULL or valid.
        let filter = unsafe { to_read(bloom) }?;
        loop {
            let len = filter.serialized_len();
            // SAFETY: C passes a buffer of `capacity` bytes, which is only written.
            let buffer =
                unsafe { core::slice::from_raw_parts_mut(start_of(buffer, capacity)?.as_ptr(), capacity.min(len)) };
            match if buffer.len() < len { Ok(len) } else { filter.serialize(buffer) } {
                // Another thread has made the filter grow.
                Err(Error::BufferTooSmall) => {}
                result => return result.map(|len| len as i64),
            }
        }
    })
}

/// Like `bloom_load`, from the front of `buffer`. The filter is a copy.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomx_deserialize(bloom: *mut bloom, buffer: *const c_void, len: usize) -> c_int {
    // SAFETY: C passes pointers that are NULL or valid.
    unsafe { fill(bloom, || Filter::deserialize(bytes(buffer, len)?), bloom::hold) }
}

/// Verifies the stored filter in `buffer`, and uses it where it lies, read-only and at any alignment.
/// The buffer must stay unchanged until `bloom_free`, which leaves it alone.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomx_view(bloom: *mut bloom, buffer: *const c_void, len: usize) -> c_int {
    // SAFETY: C passes pointers that are NULL or valid.
    unsafe { fill(bloom, || View::from_bytes(bytes(buffer, len)?), bloom::hold_view) }
}

/// Like `bloomx_view`, but it checks only the header and the length, so it takes the same short time at any size.
/// It is for bytes that the caller has verified. Damaged ones can give wrong answers, but never a crash.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomx_view_unverified(bloom: *mut bloom, buffer: *const c_void, len: usize) -> c_int {
    // SAFETY: C passes pointers that are NULL or valid.
    unsafe { fill(bloom, || View::from_bytes_unverified(bytes(buffer, len)?), bloom::hold_view) }
}

/// Verifies and maps a file, read-only. On Linux and Windows all processes that map it share its pages;
/// elsewhere each gets a copy. `bloom_save` to the same name does not disturb them, and on Windows
/// fails with EBUSY. If another program cuts the file short, a check raises SIGBUS.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomx_map(bloom: *mut bloom, filename: *const c_char) -> c_int {
    // SAFETY: C passes pointers that are NULL or valid.
    unsafe { fill(bloom, || storage::map(file_name(filename)?).map(View::from_parts), bloom::hold_view) }
}

/// Opens a writable filter that lives in its file: a blocked or counting one, or a window. All processes see each
/// add at once, and no kill loses a finished one. The first to open the file verifies it, and the last
/// `bloom_free` gives it a checksum again.
///
/// With `params`, the file is made if there is none, and must have those parameters if there is. With NULL,
/// or with `params` that give only flags, it must exist.
///
/// It fails with EBUSY while a verified `bloomx_map` has the file, and on a network file system while the file
/// is open already. A save onto a file that is open fails with EBUSY too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomx_open(
    bloom: *mut bloom,
    filename: *const c_char,
    params: *const bloomx_params,
) -> c_int {
    // SAFETY: C passes pointers that are NULL or valid.
    unsafe {
        let open = || {
            let path = file_name(filename)?;
            let plan = match (!params.is_null()).then(|| plan_of(params)) {
                Some(Err(Error::Underspecified)) if (*params).entries == 0 && (*params).bits == 0 => None,
                planned => planned.transpose()?.map(|(plan, _)| plan),
            };
            let checksums = params.as_ref().is_none_or(|params| params.flags & BLOOMX_NO_CHECKSUM == 0);
            storage::open(path, plan.as_ref(), checksums).map(Filter::from_parts)
        };
        fill(bloom, open, bloom::hold)
    }
}

/// Makes all keys so far survive a power cut. Only for a filter from `bloomx_open`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomx_sync(bloom: *const bloom) -> c_int {
    // SAFETY: C passes pointers that are NULL or valid.
    status(|| unsafe { to_write(bloom) }?.memory.sync().map(|()| 0))
}
