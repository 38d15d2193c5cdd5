//! Spares a classic array's writers the locked instructions, for as long as no two of them overlap.
//!
//! A classic add sets 7 to 50 scattered bits, and on Zen 5 a locked OR takes 5 ns. So a writer takes
//! the array's turn with one locked instruction, and then ORs plainly. The first time that two writers
//! meet, the turns close for the rest of the filter's life, and all ORs are locked.
//!
//! Closing does not depend on the holder, which may have been suspended, or have jumped out of a signal
//! handler. Plain ORs come after a test that the turns are open, and the kernel skips them if the thread
//! was interrupted since: see [`Restartable`].

use core::hint::spin_loop;
use core::ptr::NonNull;

use super::{Stores, own_arrays};
use crate::sys::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use crate::sys::atomic::{AtomicBool, AtomicU8};
use crate::sys::{self, Restartable};

const OPEN: u8 = 0;
/// No plain OR begins any more, but one may be under way.
const CLOSING: u8 = 1;
const CLOSED: u8 = 2;

/// About 100 µs on Zen 5, in which a holder that is running finishes a chunk of a batch.
const SPINS: u32 = 1 << 12;
/// About a second.
const PAUSES: u32 = 4000;

pub struct Turns {
    is_taken: AtomicBool,
    state: AtomicU8,
}

impl Turns {
    pub(super) const fn new() -> Self {
        Self { is_taken: AtomicBool::new(false), state: AtomicU8::new(OPEN) }
    }

    /// For a new array, which no other thread knows yet.
    pub(super) fn reopen(&self) {
        self.is_taken.store(false, Relaxed);
        self.state.store(OPEN, Relaxed);
    }

    /// Afterwards no other thread writes plainly: this one has the turn, or the turns are closed.
    #[inline(always)]
    fn take(&self) -> Option<(&Self, Restartable)> {
        let state = self.state.load(Acquire);
        if state == OPEN
            && let Some(thread) = Restartable::this_thread()
            && !self.is_taken.swap(true, SeqCst)
        {
            return Some((self, thread));
        }
        if state != CLOSED {
            self.close();
        }
        None
    }

    /// A holder writes `is_taken` and then reads `state`, and this does the reverse. So one sees the other.
    #[cold]
    #[inline(never)]
    fn close(&self) {
        self.state.fetch_max(CLOSING, SeqCst);
        let is_over = || !self.is_taken.load(SeqCst) || self.state.load(Acquire) == CLOSED;
        if !(0..SPINS).inspect(|_| spin_loop()).any(|_| is_over()) && !sys::interrupt_running_threads() {
            // Linux before 5.10, or a sandbox. A holder that takes longer than this has been interrupted.
            (0..PAUSES).take_while(|_| !is_over()).for_each(|_| sys::pause());
        }
        self.state.store(CLOSED, Release);
    }
}

/// While it lives, no other thread ORs plainly into the array. Every atomic write to a classic array needs one.
pub struct Turn(Option<(&'static Turns, Restartable)>);

impl Turn {
    /// Plain stores have no other writer to keep away.
    #[inline(always)]
    pub(super) fn at<S: Stores>(array: NonNull<u8>) -> Self {
        Self(if S::ATOMIC && cfg!(restartable) { own_arrays::turns_of(array).and_then(Turns::take) } else { None })
    }

    #[inline(always)]
    pub(super) fn is_held(&self) -> bool {
        self.0.is_some()
    }

    /// ORs each mask into the byte at `start` plus its offset. After false, that is still to do for the last
    /// of them, and perhaps for all.
    ///
    /// # Safety
    /// Those bytes are in the array.
    #[inline(always)]
    pub(super) unsafe fn or_plainly<const N: usize>(
        &self,
        start: NonNull<u8>,
        offsets_and_masks: &[[u32; N]; 2],
    ) -> bool {
        let Some((turns, thread)) = &self.0 else { return false };
        // SAFETY: the caller's promise. While the turns are open, only the holder writes.
        unsafe { thread.or_if_zero(&turns.state, start.as_ptr(), offsets_and_masks) }
    }
}

impl Drop for Turn {
    #[inline(always)]
    fn drop(&mut self) {
        if let Some((turns, _)) = self.0 {
            turns.is_taken.store(false, Release);
        }
    }
}

#[cfg(all(test, restartable))]
mod tests {
    use super::*;

    fn turn_at(turns: &'static Turns) -> Turn {
        Turn(turns.take())
    }

    #[test]
    fn writers_that_take_turns_write_plainly_until_two_meet() {
        static TURNS: Turns = Turns::new();
        if Restartable::this_thread().is_none() {
            return std::eprintln!("skipped: no restartable sequences here");
        }
        let byte = AtomicU8::new(0);
        // SAFETY: the byte stands for the array. One attempt can be interrupted.
        let is_plain =
            |turn: &Turn| (0..100).any(|_| unsafe { turn.or_plainly(NonNull::from(&byte).cast(), &[[0], [1]]) });
        let on_another_thread =
            || std::thread::scope(|scope| scope.spawn(|| is_plain(&turn_at(&TURNS))).join().unwrap());
        assert!(on_another_thread() && on_another_thread());

        let held = turn_at(&TURNS);
        assert!(is_plain(&held));
        assert!(!on_another_thread() && !is_plain(&held));
        drop(held);
        assert!(!on_another_thread());

        TURNS.reopen();
        assert!(on_another_thread());
    }
}
