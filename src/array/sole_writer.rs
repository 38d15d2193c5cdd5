//! Lets the batches of a filter's only writer use plain stores while other threads are alive.
//!
//! A word in the frame names the one thread that has ever written, or says that several have. That
//! thread may mark the word as busy for one chunk of a batch. A second writer waits for that chunk,
//! once, and from then on all use atomics.
//!
//! That wait always ends. A busy thread runs none of the program's code and takes no signal, and the
//! mark names its process, so that a forked child knows not to wait.

use crate::sys::atomic::AtomicUsize;
use crate::sys::atomic::Ordering::{AcqRel, Acquire, Relaxed};

use crate::sys::{self, SignalsHeld};

/// Any other value is a thread, or a busy mark: `process << 2 | BUSY`, and `SEVERAL` once one waits.
const NOBODY: usize = 0;
const BUSY: usize = 1;
const SEVERAL: usize = 2;

/// A thread that cannot be told from others counts as several.
#[inline(always)]
fn us() -> usize {
    sys::this_thread().unwrap_or(SEVERAL)
}

#[derive(Clone, Copy)]
pub struct Writers<'a>(pub(super) &'a AtomicUsize);

impl<'a> Writers<'a> {
    /// Whether this thread may write atomically without [`Writers::join`].
    #[inline(always)]
    pub fn include_us(self) -> bool {
        let word = self.0.load(Acquire);
        word == SEVERAL || word == us()
    }

    #[cold]
    pub fn join(self) {
        while !self.include_us() {
            let word = self.0.load(Relaxed);
            let wanted = match word {
                NOBODY => us(),
                _ if word & BUSY != 0 && word >> 2 == sys::this_process() => word | SEVERAL,
                _ => SEVERAL,
            };
            if self.0.compare_exchange(word, wanted, AcqRel, Relaxed).is_ok() && wanted & BUSY != 0 {
                sys::pause();
            }
        }
    }

    /// `None` if another thread has written.
    pub fn sole(self) -> Option<SoleWriter<'a>> {
        self.join();
        (self.0.load(Relaxed) != SEVERAL).then(|| SoleWriter {
            word: self.0,
            busy: sys::this_process() << 2 | BUSY,
            _signals: SignalsHeld::begin(),
        })
    }
}

/// None of the program's code may run while this lives.
pub struct SoleWriter<'a> {
    word: &'a AtomicUsize,
    busy: usize,
    _signals: SignalsHeld,
}

impl SoleWriter<'_> {
    /// Runs `write`, and tells it whether nobody else is writing.
    pub fn with_turn<T>(&self, write: impl FnOnce(bool) -> T) -> T {
        let is_alone = self.word.compare_exchange(us(), self.busy, AcqRel, Acquire).is_ok();
        let result = write(is_alone);
        if is_alone && self.word.compare_exchange(self.busy, us(), AcqRel, Relaxed).is_err() {
            self.word.swap(SEVERAL, AcqRel);
        }
        result
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::AtomicBool;
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_second_writer_waits_for_the_turn_and_then_there_is_none() {
        let (word, has_joined) = (AtomicUsize::new(NOBODY), AtomicBool::new(false));
        let sole = Writers(&word).sole().unwrap();
        std::thread::scope(|scope| {
            sole.with_turn(|is_alone| {
                scope.spawn(|| {
                    Writers(&word).join();
                    has_joined.store(true, Relaxed);
                });
                while word.load(Relaxed) & SEVERAL == 0 {
                    std::thread::yield_now();
                }
                std::thread::sleep(Duration::from_millis(20));
                assert!(is_alone && !has_joined.load(Relaxed));
            });
        });
        assert!(!sole.with_turn(|is_alone| is_alone) && Writers(&word).sole().is_none());
    }

    #[test]
    fn nobody_waits_for_the_turn_of_another_process() {
        let word = AtomicUsize::new((sys::this_process() + 1) << 2 | BUSY);
        Writers(&word).join();
        assert_eq!(word.load(Relaxed), SEVERAL);
    }
}
