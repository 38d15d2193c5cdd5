//! Writes for the CPUs on which no single instruction reads, changes and writes memory.

use zerocopy::transmute;

use super::{load, store};
use crate::sys::atomic::{AtomicU8, Ordering::AcqRel, Ordering::Relaxed};

/// Sets bits in the byte at `start + offset`, always atomically.
///
/// # Safety
/// That byte is valid for writes.
#[inline(always)]
pub unsafe fn or_byte(start: *mut u8, offset: usize, mask: u8, _atomic: bool) {
    // SAFETY: the caller vouches that the byte is writable.
    unsafe { AtomicU8::from_ptr(start.add(offset)) }.fetch_or(mask, AcqRel);
}

/// ORs or ANDs 32 bytes into memory.
///
/// # Safety
/// `to` is aligned to 16, and valid for writes of 32 bytes.
#[inline(always)]
pub unsafe fn combine_words(to: *mut u8, words: &[u64; 4], is_or: bool) {
    let halves: [u128; 2] = transmute!(*words);
    for (half, operand) in halves.into_iter().enumerate() {
        // SAFETY: this half lies in the 32 bytes that the caller vouches for.
        unsafe {
            let old: u128 = transmute!(load(to.add(16 * half)));
            store(to.add(16 * half), transmute!(if is_or { old | operand } else { old & operand }));
        }
    }
}

/// # Safety
/// `start` is valid for writes of `len` bytes.
pub unsafe fn clear(start: *mut u8, len: usize) {
    let head = (start.addr().wrapping_neg() % 16).min(len);
    let end = len - (len - head) % 16;
    // SAFETY: all writes lie in the `len` bytes that the caller vouches for, and the wide ones are aligned.
    unsafe {
        (0..(end - head) / 16).for_each(|index| store(start.add(head + 16 * index), [0; 4]));
        (0..head).chain(end..len).for_each(|offset| AtomicU8::from_ptr(start.add(offset)).store(0, Relaxed));
    }
}
