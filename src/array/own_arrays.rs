//! The classic arrays that this library allocated. Only those are sure to be private to the process: a
//! program may point `bf` at memory that it shares with others, and writes there must be atomic.
//!
//! `struct bloom` has no room to say so, since programs compare it with libbloom's. An array whose
//! slot is taken counts as shared and has no [`Turns`], which costs speed only.

use core::ptr::NonNull;

use super::turn::Turns;
use crate::sys::atomic::{AtomicUsize, Ordering::Relaxed};

const SLOT_BITS: u32 = if cfg!(hosted) { 12 } else { 1 };

/// Each add writes its turns, so neighbours must not share a cache line.
#[cfg_attr(restartable, repr(align(64)))]
struct Slot {
    address: AtomicUsize,
    turns: Turns,
}

static SLOTS: [Slot; 1 << SLOT_BITS] = [const { Slot { address: AtomicUsize::new(0), turns: Turns::new() } }; _];

#[inline(always)]
fn slot(array: NonNull<u8>) -> &'static Slot {
    &SLOTS[(((array.addr().get() >> 4) as u32).wrapping_mul(0x9e37_79b1) >> (32 - SLOT_BITS)) as usize]
}

/// The slot may have this address already, if a program called `free` on an earlier array itself.
pub(super) fn remember(array: NonNull<u8>) {
    let _ = slot(array).address.compare_exchange(0, array.addr().get(), Relaxed, Relaxed);
    turns_of(array).inspect(|turns| turns.reopen());
}

pub(super) fn forget(array: NonNull<u8>) {
    let _ = slot(array).address.compare_exchange(array.addr().get(), 0, Relaxed, Relaxed);
}

/// `None` unless the array is one of these.
#[inline(always)]
pub fn turns_of(array: NonNull<u8>) -> Option<&'static Turns> {
    Some(slot(array)).filter(|slot| slot.address.load(Relaxed) == array.addr().get()).map(|slot| &slot.turns)
}
