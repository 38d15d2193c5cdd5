//! libbloom 2.0's functions: `include/bloom.h`.

use core::ffi::{c_char, c_int, c_uint, c_void};
use core::ptr::NonNull;

use super::handle::{bloom, to_read, to_write};
use super::{bytes, complain, file_name, one_key, set_errno};
use crate::kind::{Layout, with_layout};
use crate::{Error, Filter, storage};

/// Makes an empty filter for `entries` keys (1000 or more) at a false-positive rate of `error`
/// (between 0 and 1). Whatever the struct held is overwritten, not freed.
///
/// Returns 0, or 1 for a value out of range or for lack of memory.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloom_init2(bloom: *mut bloom, entries: c_uint, error: f64) -> c_int {
    let Some(handle) = NonNull::new(bloom) else { return 1 };
    // SAFETY: C passes pointers that are NULL or valid.
    let handle = unsafe { bloom::zero(handle) };
    Filter::classic(entries, error)
        .map(|filter| handle.hold(filter))
        .inspect_err(|&error| set_errno(error))
        .is_err()
        .into()
}

/// `bloom_init2` under its older name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloom_init(bloom: *mut bloom, entries: c_int, error: f64) -> c_int {
    // SAFETY: C passes pointers that are NULL or valid.
    unsafe { bloom_init2(bloom, entries.try_into().unwrap_or(0), error) }
}

/// Looks up the key of `len` bytes at `buffer`.
///
/// Returns 0 if it was never added, 1 if it may have been, or -1 for a filter that is not ready
/// or a bad argument.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloom_check(bloom: *mut bloom, buffer: *const c_void, len: c_int) -> c_int {
    // SAFETY: C passes pointers that are NULL or valid.
    unsafe { one_key::call::<{ one_key::CHECK }>(bloom, buffer, len) }
}

/// Adds the key of `len` bytes at `buffer`. Any number of threads may add and check at once.
///
/// Returns what `bloom_check` would have returned just before, or -1 for a read-only filter. Of
/// several threads that add one key at once, one gets 0; a counting filter or a window may give it to more.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloom_add(bloom: *mut bloom, buffer: *const c_void, len: c_int) -> c_int {
    // SAFETY: C passes pointers that are NULL or valid.
    unsafe { one_key::call::<{ one_key::ADD }>(bloom, buffer, len) }
}

/// Prints the struct's fields on `stdout`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloom_print(bloom: *mut bloom) {
    // SAFETY: C passes pointers that are NULL or valid; each format fits its arguments.
    unsafe {
        libc::printf(c"bloom at %p\n".as_ptr(), bloom);
        let handle = bloom.as_ref();
        if handle.is_none_or(|handle| handle.ready == 0) {
            libc::printf(c" *** NOT READY ***\n".as_ptr());
        }
        let Some(handle) = handle else { return };
        let kilobytes = (handle.bytes / 1024) as c_uint;
        libc::printf(c" ->version = %d.%d\n".as_ptr(), c_int::from(handle.major), c_int::from(handle.minor));
        libc::printf(c" ->entries = %u\n ->error = %f\n".as_ptr(), handle.entries, handle.error);
        libc::printf(c" ->bits = %llu\n ->bits per elem = %f\n".as_ptr(), handle.bits, handle.bpe);
        libc::printf(c" ->bytes = %llu (%u KB, %u MB)\n".as_ptr(), handle.bytes, kilobytes, kilobytes / 1024);
        libc::printf(c" ->hash functions = %d\n".as_ptr(), c_int::from(handle.hashes));
        if let Ok(filter) = to_read(bloom) {
            with_layout!(filter.plan, |L| if filter.plan.is_native() {
                libc::printf(c" ->kind = %s\n".as_ptr(), L::NAME.as_ptr());
            });
        }
    }
}

/// Releases the filter's memory. The public fields keep their values, and a second call does nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloom_free(bloom: *mut bloom) {
    // SAFETY: C passes pointers that are NULL or valid.
    unsafe {
        if let Some(handle) = bloom.as_mut() {
            handle.release();
        }
    }
}

/// Empties the filter.
///
/// Returns 0, or 1 for a filter that is not ready or is read-only.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloom_reset(bloom: *mut bloom) -> c_int {
    // SAFETY: C passes pointers that are NULL or valid.
    unsafe { to_write(bloom) }.map(|filter| filter.reset()).is_err().into()
}

/// Writes the filter to `filename`. A regular file is replaced atomically and synced to disk.
/// Other threads may go on adding: the file holds every key added before the call. A signal handler may call it.
///
/// Returns 0, or 1 on failure; `errno` tells why if a system call failed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloom_save(bloom: *mut bloom, filename: *mut c_char) -> c_int {
    // SAFETY: C passes pointers that are NULL or valid.
    let Ok(path) = (unsafe { file_name(filename) }) else { return 1 };
    // SAFETY: C passes pointers that are NULL or valid.
    let Ok(filter) = (unsafe { to_read(bloom) }) else { return 1 };
    storage::save(filter.parts(), path).inspect_err(|&error| set_errno(error)).is_err().into()
}

/// Reads a filter that `bloom_save` wrote, in this library or in libbloom 2.0. Whatever the struct
/// held is overwritten, not freed.
///
/// Returns 0, or: 1 no file name, 2 no struct, 3 cannot open, 4, 6, 8 or 11 cut short or unreadable,
/// 5 not a filter, 7 from another platform, 9 unknown version, 10 no memory, 12 damaged.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloom_load(bloom: *mut bloom, filename: *mut c_char) -> c_int {
    // SAFETY: C passes pointers that are NULL or valid.
    let Ok(path) = (unsafe { file_name(filename) }) else { return 1 };
    let Some(handle) = NonNull::new(bloom) else { return 2 };
    // SAFETY: C passes pointers that are NULL or valid.
    let handle = unsafe { bloom::zero(handle) };
    match storage::load(path) {
        Ok(stored) => {
            handle.hold(Filter::from_parts(stored));
            0
        }
        Err((error, bytes_read)) => {
            set_errno(error);
            bytes_read.map_or(3, |bytes_read| load_code(error, bytes_read))
        }
    }
}

/// Adds every key of `bloom_src` to `bloom_dest`.
///
/// Returns 0, 1 if the two differ in kind, size or seed (if classic, in any parameter), or are growing
/// filters or windows, or -1 if either is not ready or
/// `bloom_dest` is read-only.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloom_merge(bloom_dest: *mut bloom, bloom_src: *mut bloom) -> c_int {
    // SAFETY: C passes pointers that are NULL or valid.
    match unsafe { (to_write(bloom_dest), to_read(bloom_src)) } {
        (Ok(dest), Ok(src)) => dest.merge(&src).is_err().into(),
        (Err(why), _) => complain(bloom_dest, why),
        (_, Err(why)) => complain(bloom_src, why),
    }
}

/// Returns "2.0", the version of libbloom that this library stands in for.
#[unsafe(no_mangle)]
pub extern "C" fn bloom_version() -> *const c_char {
    c"2.0".as_ptr()
}

/// libbloom exports its hash, though no header of it declares that. A bad key hashes to 0.
///
/// cbindgen:ignore
#[unsafe(no_mangle)]
pub unsafe extern "C" fn murmurhash2(key: *const c_void, len: c_int, seed: c_uint) -> c_uint {
    // SAFETY: C passes pointers that are NULL or valid.
    unsafe { bytes(key, len as usize) }.map_or(0, |key| crate::murmurhash2(key, seed))
}

/// libbloom's codes say which of its four reads came up short.
fn load_code(error: Error, bytes_read: u64) -> c_int {
    match (error, bytes_read) {
        (_, ..9) => 4,
        (Error::NotAFilter, _) => 5,
        (Error::ForeignPlatform, _) => 7,
        (Error::UnknownVersion, _) => 9,
        (Error::NoMemory | Error::TooLarge, _) => 10,
        (Error::Damaged, _) => 12,
        (_, ..11) => 6,
        (_, ..75) => 8,
        _ => 11,
    }
}
