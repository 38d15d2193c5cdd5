//! Which classic arrays this library allocated. Only those are sure to be private to the process: a
//! program may point `bf` at memory that it shares with others, and writes there must be atomic.
//!
//! `struct bloom` has no room to say so, since programs compare it with libbloom's. An array whose
//! slot is taken counts as shared, which costs speed only.

use crate::sys::atomic::{AtomicUsize, Ordering::Relaxed};

const SLOT_BITS: u32 = 12;

static ADDRESSES: [AtomicUsize; 1 << SLOT_BITS] = [const { AtomicUsize::new(0) }; _];

#[inline(always)]
fn slot(array: *const u8) -> &'static AtomicUsize {
    &ADDRESSES[(((array.addr() >> 4) as u32).wrapping_mul(0x9e37_79b1) >> (32 - SLOT_BITS)) as usize]
}

pub fn remember(array: *const u8) {
    let _ = slot(array).compare_exchange(0, array.addr(), Relaxed, Relaxed);
}

pub fn forget(array: *const u8) {
    let _ = slot(array).compare_exchange(array.addr(), 0, Relaxed, Relaxed);
}

#[inline(always)]
pub fn contains(array: *const u8) -> bool {
    slot(array).load(Relaxed) == array.addr()
}
