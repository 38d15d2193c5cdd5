//! Lets threads that never write at the same moment use plain stores.
//!
//! A classic add sets 7 to 50 scattered bits, and an atomic OR for each would cost all that it gains
//! over libbloom. So a writer takes the array's slot with one atomic operation. The first time that
//! two writers meet, the slot closes for good, and from then on all use atomic ORs and none waits.
//! Slots are found by the array's address, since `struct bloom` gets copied and built by hand.

use std::ptr::NonNull;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicUsize};

const FREE: usize = 0;
const CLOSED: usize = 1;
/// Arrays that share a slot can close it for each other, which costs speed only.
const SLOT_BITS: u32 = 8;

#[repr(align(64))]
struct Slot {
    /// `FREE`, `CLOSED` or the `pthread_t` of the holder.
    state: AtomicUsize,
    /// Keeps a busy holder from starving the thread that waits to close the slot.
    closing: AtomicBool,
}

static SLOTS: [Slot; 1 << SLOT_BITS] =
    [const { Slot { state: AtomicUsize::new(FREE), closing: AtomicBool::new(false) } }; _];
static FORK_IS_HANDLED: AtomicBool = AtomicBool::new(false);

/// While it lives, no other thread writes to the array.
pub struct Turn(&'static Slot);

impl Turn {
    /// `None` means that no other thread has a turn, now or later, and writes must be atomic.
    #[inline(always)]
    pub(super) fn take(array: NonNull<u8>) -> Option<Self> {
        let spread = array.addr().get().wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let slot = &SLOTS[spread >> (usize::BITS - SLOT_BITS)];
        if !slot.closing.load(Relaxed)
            && (FORK_IS_HANDLED.load(Acquire) || handle_fork())
            && slot.state.compare_exchange(FREE, this_thread(), Acquire, Relaxed).is_ok()
        {
            return Some(Self(slot));
        }
        if slot.state.load(Acquire) != CLOSED {
            close(slot);
        }
        None
    }
}

impl Drop for Turn {
    #[inline(always)]
    fn drop(&mut self) {
        self.0.state.store(FREE, Release);
    }
}

#[cold]
fn close(slot: &Slot) {
    slot.closing.store(true, Relaxed);
    while let Err(state) = slot.state.compare_exchange(FREE, CLOSED, Acquire, Acquire) {
        // A signal handler must not wait for the thread that it interrupted.
        if state == CLOSED || state == this_thread() {
            return;
        }
        // A sleep, unlike a yield, also lets a holder of lower priority finish.
        // SAFETY: usleep has no precondition.
        unsafe { libc::usleep(1) };
    }
}

/// A child must not wait for a holder that exists only in its parent.
#[cold]
fn handle_fork() -> bool {
    extern "C" fn free_held_slots() {
        for slot in SLOTS.iter().filter(|slot| slot.state.load(Relaxed) > CLOSED) {
            slot.state.store(FREE, Relaxed);
        }
    }
    // SAFETY: the handler only touches atomics. Registering it twice does no harm.
    let handled = unsafe { libc::pthread_atfork(None, None, Some(free_held_slots)) } == 0;
    FORK_IS_HANDLED.fetch_or(handled, Release);
    handled
}

#[inline(always)]
fn this_thread() -> usize {
    // SAFETY: pthread_self has no precondition. In glibc it is an address, so above `CLOSED`.
    unsafe { libc::pthread_self() as usize }
}
