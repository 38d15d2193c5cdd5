//! For a CPU that has no assembly here: Rust's atomics, of the width at hand.
//!
//! Those of different widths can race. Rust's memory model leaves that case open. LLVM's defines it
//! byte by byte, as CPUs do, and this code rests on that.
//!
//! Loads are relaxed and at most a word wide, since only those are sure to work on read-only pages.

use core::array::from_fn;

use zerocopy::transmute;

use crate::sys::atomic::Ordering::{Acquire, Relaxed, SeqCst};
use crate::sys::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64, AtomicUsize, fence};

const WORD: usize = size_of::<usize>();

/// # Safety
/// `from` is valid for reads of a word.
#[inline(always)]
unsafe fn load_word(from: *const u8) -> usize {
    // SAFETY: the word is readable, and an unaligned one is read byte by byte.
    unsafe {
        if from.addr().is_multiple_of(WORD) {
            (*from.cast::<AtomicUsize>()).load(Relaxed)
        } else {
            usize::from_le_bytes(from_fn(|byte| (*from.add(byte).cast::<AtomicU8>()).load(Relaxed)))
        }
    }
}

/// # Safety
/// `from` is valid for reads of 16 bytes.
#[inline(always)]
pub unsafe fn load(from: *const u8) -> [u32; 4] {
    // SAFETY: each word lies in those 16 bytes.
    let words: [usize; 16 / WORD] = from_fn(|word| unsafe { load_word(from.add(WORD * word)) });
    transmute!(words)
}

/// # Safety
/// `to` is aligned, and valid for writes of 16 bytes.
#[inline(always)]
pub unsafe fn store(to: *mut u8, value: [u32; 4]) {
    let words: [usize; 16 / WORD] = transmute!(value);
    for (index, word) in words.into_iter().enumerate() {
        // SAFETY: each word is aligned and lies in those 16 bytes.
        unsafe { AtomicUsize::from_ptr(to.add(WORD * index).cast()) }.store(word, Relaxed);
    }
}

/// # Safety
/// `from` is valid for reads of 32 bytes, and `lane` is below 8.
#[inline(always)]
pub unsafe fn load_lane(from: *const u8, lane: usize) -> u32 {
    // SAFETY: the word that holds the lane lies in those 32 bytes.
    (unsafe { load_word(from.add(4 * lane / WORD * WORD)) } >> (4 * lane % WORD * 8)) as u32
}

/// Loads eight bytes as they were at one moment, with acquire ordering.
///
/// # Safety
/// `from` is valid for reads of 8 bytes.
#[inline(always)]
pub unsafe fn load_acquire(from: *const u8) -> u64 {
    if !cfg!(target_has_atomic = "64") && from.addr().is_multiple_of(8) {
        // SAFETY: the bytes are readable and aligned. Writes take a lock of portable-atomic's here, which this heeds.
        return unsafe { &*from.cast::<AtomicU64>() }.load(Acquire);
    }
    let in_order = |offset| {
        // SAFETY: the word lies in those 8 bytes.
        let word = unsafe { load_word(from.add(offset)) };
        fence(Acquire);
        word as u64
    };
    if WORD == 8 {
        return in_order(0);
    }
    loop {
        let (high, low) = (in_order(4), in_order(0));
        if in_order(4) == high {
            return high << 32 | low;
        }
    }
}

/// Compare-and-swap of `WIDTH` bytes: 2, 4 or 8. Returns whether `at` held `old`.
///
/// # Safety
/// `at` is aligned and valid for writes.
#[inline(always)]
pub unsafe fn exchange<const WIDTH: usize>(at: *mut u8, old: u64, new: u64, _atomic: bool) -> bool {
    macro_rules! exchange {
        ($atomic:ty) => {
            <$atomic>::from_ptr(at.cast()).compare_exchange(old as _, new as _, SeqCst, Acquire).is_ok()
        };
    }
    // SAFETY: the cell is aligned and writable, and each type has its width.
    unsafe {
        match WIDTH {
            2 => exchange!(AtomicU16),
            4 => exchange!(AtomicU32),
            _ => exchange!(AtomicU64),
        }
    }
}
