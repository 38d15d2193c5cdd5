//! Planning and making filters.

use core::ffi::{c_int, c_void};

use super::{fill, start_of, status};
use crate::array::Borrowed;
use crate::ffi::handle::{bloom, to_write};
use crate::ffi::tag::Tag;
use crate::plan::Request;
use crate::{Error, Filter, Kind, Plan, kind, storage};

/// A kind: one cache line a key at 1% error, and any requested error is kept.
pub const BLOOMX_BLOCKED: u32 = 0;
/// A kind: it counts each key, so that keys can be removed.
pub const BLOOMX_COUNTING: u32 = 1;
/// A kind: libbloom 2.0's bits, answers and files.
pub const BLOOMX_CLASSIC: u32 = 2;
/// A kind: see `bloomx_init_growing`.
pub const BLOOMX_GROWING: u32 = 3;
/// A kind: see `bloomx_init_window` and `bloomx_init_timed`.
pub const BLOOMX_WINDOW: u32 = 4;

const _: () = assert!(
    BLOOMX_BLOCKED == Kind::Blocked as u32
        && BLOOMX_COUNTING == Kind::Counting as u32
        && BLOOMX_CLASSIC == Kind::Classic as u32
        && BLOOMX_GROWING == Kind::Growing as u32
        && BLOOMX_WINDOW == Kind::Window as u32
);

/// A flag: the filter starts with the promise of `bloomx_set_single_writer`.
pub const BLOOMX_SINGLE_WRITER: u32 = 1;

/// A flag for `bloomx_open`: it neither verifies the file nor seals it. That saves two passes over a huge file,
/// and lets damage go unnoticed.
pub const BLOOMX_NO_CHECKSUM: u32 = 2;

/// What is known about a filter to be made. Start from all zeros: 0 means "default" or "work it out".
#[repr(C)]
pub struct bloomx_params {
    /// One of the kinds above.
    pub kind: u32,
    /// The number of distinct keys to hold.
    pub entries: u64,
    /// The false-positive rate at capacity, between 0 and 1.
    pub error: f64,
    /// The size of the array. It is rounded up to whole blocks: 256 bits, or 1,024 if counting.
    /// A counting filter's spill table comes on top.
    pub bits: u64,
    /// The bits that a key sets: at most 255, and a multiple of 8 unless classic. If counting, the
    /// least bits that a key takes; the plan has 16, 32, 64 or 128.
    pub hashes: u32,
    /// Changes which cells keys get; not for classic filters. Each seed has other false positives,
    /// and none is weak. The hash is not cryptographic: a secret seed is no proof against an
    /// attacker, and a stored filter reveals it.
    pub seed: u64,
    /// 0, or any of the flags above.
    pub flags: u32,
    /// Makes a window a timed one: see `bloomx_init_timed`. It is 0 for any other filter.
    pub span: u64,
    /// Must be 0.
    pub reserved: [u64; 3],
}

/// The plan, and whether there is a single writer.
///
/// # Safety
/// `params` is NULL or valid.
pub(super) unsafe fn plan_of(params: *const bloomx_params) -> Result<(Plan, bool), Error> {
    fn given<T: Default + PartialEq>(value: T) -> Option<T> {
        (value != T::default()).then_some(value)
    }
    // SAFETY: the pointer is NULL or valid.
    let params = unsafe { params.as_ref() }.ok_or(Error::Null)?;
    let understood = params.flags & !(BLOOMX_SINGLE_WRITER | BLOOMX_NO_CHECKSUM) == 0 && params.reserved == [0; 3];
    let kind =
        u8::try_from(params.kind).ok().and_then(Kind::from_code).filter(|_| understood).ok_or(Error::OutOfRange)?;
    let request = Request {
        kind,
        entries: given(params.entries),
        error: given(params.error),
        bits: given(params.bits),
        hashes: given(params.hashes),
        seed: params.seed,
        span: params.span,
    };
    Ok((kind::solve(&request)?, params.flags & BLOOMX_SINGLE_WRITER != 0))
}

/// Makes a blocked filter whose false-positive rate is at most `error` up to `entries` keys.
/// Every function of bloom.h works on it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomx_init_blocked(bloom: *mut bloom, entries: u64, error: f64) -> c_int {
    // SAFETY: C passes pointers that are NULL or valid.
    unsafe { fill(bloom, || Filter::blocked(entries, error), bloom::hold) }
}

/// Like `bloomx_init_blocked`, with `bloomx_remove` and `bloomx_count`, in about twice the memory. Keys past
/// the capacity and counts past a cell's take more, so adds may allocate.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomx_init_counting(bloom: *mut bloom, entries: u64, error: f64) -> c_int {
    // SAFETY: C passes pointers that are NULL or valid.
    unsafe { fill(bloom, || Filter::counting(entries, error), bloom::hold) }
}

/// Makes a filter that grows with its keys, and keeps `error` at every size. `entries` is a first guess.
/// If memory runs out, keys are still added, and `bloomx_stats` shows the real rate.
/// Copies of the struct stay valid as it grows. Its adds allocate, so a signal handler must not make them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomx_init_growing(bloom: *mut bloom, entries: u64, error: f64) -> c_int {
    // SAFETY: C passes pointers that are NULL or valid.
    unsafe { fill(bloom, || Filter::growing(entries, error), bloom::hold) }
}

/// Makes a filter that holds the keys of the last `entries` adds. A repeated add renews its key, and a
/// key is gone after 1.5 times `entries` other keys.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomx_init_window(bloom: *mut bloom, entries: u64, error: f64) -> c_int {
    // SAFETY: C passes pointers that are NULL or valid.
    unsafe { fill(bloom, || Filter::window(entries, error), bloom::hold) }
}

/// Makes a window that holds each key for at least `span` after its latest add, and for at most twice that.
/// `span` has the unit of `bloomx_advance_to`, and is from 1 to 2^56 - 1. The error holds if no span brings more
/// than `entries` distinct keys. More raise the rate, and none is lost.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomx_init_timed(bloom: *mut bloom, entries: u64, error: f64, span: u64) -> c_int {
    // SAFETY: C passes pointers that are NULL or valid.
    unsafe { fill(bloom, || Filter::timed(entries, error, span), bloom::hold) }
}

/// Fills in entries, error, bits and hashes, given two of the first three, or bits and hashes.
/// Allocates nothing. A classic plan whose real rate would miss `error` by over 5% is enlarged or refused.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomx_plan(params: *mut bloomx_params) -> c_int {
    status(|| {
        // SAFETY: C passes pointers that are NULL or valid; `plan_of` has refused NULL.
        let (plan, params) = unsafe { (plan_of(params)?.0, &mut *params) };
        (params.entries, params.error, params.bits, params.hashes) =
            (plan.entries, plan.error, plan.bits, plan.hashes.into());
        Ok(0)
    })
}

/// Makes the filter that `bloomx_plan` gives for `params`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomx_init(bloom: *mut bloom, params: *const bloomx_params) -> c_int {
    // SAFETY: C passes pointers that are NULL or valid.
    unsafe { init_with(bloom, params, Filter::new) }
}

/// Returns how many bytes `bloomx_init_in` needs for `params`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomx_memory_needed(params: *const bloomx_params) -> i64 {
    // SAFETY: C passes pointers that are NULL or valid.
    status(|| Ok(unsafe { plan_of(params) }?.0.memory_needed() as i64))
}

/// Like `bloomx_init`, in `size` bytes of the caller's, at any alignment, with no allocation.
/// `bloom_free` leaves them alone. If forked processes share them, their adds lose no key. Not for a
/// growing filter.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomx_init_in(
    bloom: *mut bloom,
    params: *const bloomx_params,
    memory: *mut c_void,
    size: usize,
) -> c_int {
    // SAFETY: C passes pointers that are NULL or valid.
    unsafe {
        init_with(bloom, params, |plan| {
            let memory = storage::create_in(plan, Borrowed::from_raw(start_of(memory, size)?, size))?;
            Ok(Filter { plan: *plan, memory })
        })
    }
}

/// Joins the filter that `bloomx_init_in` made in `memory`, and clears nothing. The memory must lie at
/// the same offset in a cache line as it did then; a mapping always does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomx_attach(bloom: *mut bloom, memory: *mut c_void, size: usize) -> c_int {
    // SAFETY: C passes pointers that are NULL or valid.
    unsafe {
        let attach = || storage::attach(Borrowed::from_raw(start_of(memory, size)?, size)).map(Filter::from_parts);
        fill(bloom, attach, bloom::hold)
    }
}

/// Gives or takes back the promise that no two writes overlap, be they in threads or in processes. While it
/// stands, writes skip the atomics, and checks may still run beside them. Breaking it loses keys.
///
/// No other call on the filter may overlap this one. The promise lies in the struct, so files, `bloomx_copy`
/// and earlier copies of the struct lack it. A filter that lives in its file gives BLOOMX_EKIND.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomx_set_single_writer(bloom: *mut bloom, promised: c_int) -> c_int {
    // SAFETY: C passes a pointer that is NULL or valid. `to_write` has refused NULL, and no other call is under way.
    status(|| unsafe {
        to_write(bloom)?.set_single_writer(promised != 0)?;
        (*bloom).ready = Tag((*bloom).ready).with_one_writer(promised != 0).0;
        Ok(0)
    })
}

/// # Safety
/// Both pointers are NULL or valid.
unsafe fn init_with<'a>(
    handle: *mut bloom,
    params: *const bloomx_params,
    make: impl FnOnce(&Plan) -> Result<Filter<'a>, Error>,
) -> c_int {
    let make = || {
        // SAFETY: the pointer is NULL or valid.
        let (plan, one_writer) = unsafe { plan_of(params) }?;
        let mut filter = make(&plan)?;
        filter.set_single_writer(one_writer).map(|()| filter)
    };
    // SAFETY: the handle is NULL or valid.
    unsafe { fill(handle, make, bloom::hold) }
}
