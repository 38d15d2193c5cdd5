//! Decides, call by call, whether a write must be atomic.

use std::marker::PhantomData;

use super::turn::Turn;
use super::{Atomic, Cells, Memory, Plain, Writable};

/// Who else may write to an array.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sharing {
    Nobody,
    Threads,
    Processes,
}

pub enum Writer<'a> {
    Plain(Cells<'a, Plain>, Option<Turn>),
    Atomic(Cells<'a, Atomic>),
}

impl Memory<'_, Writable> {
    /// The array for plain stores, if `sharing` rules out other writers at no cost.
    #[inline(always)]
    pub fn sole_writer(&self, sharing: Sharing) -> Option<Cells<'_, Plain>> {
        let alone =
            sharing == Sharing::Nobody || (sharing == Sharing::Threads && process_has_one_thread());
        alone.then(|| self.writable())
    }

    /// All writers of one array must agree on `take_turns`: see [`Turn`].
    #[inline(always)]
    pub fn writer(&self, sharing: Sharing, take_turns: bool) -> Writer<'_> {
        if let Some(cells) = self.sole_writer(sharing) {
            Writer::Plain(cells, None)
        } else if take_turns
            && sharing == Sharing::Threads
            && let Some(turn) = Turn::take(self.start())
        {
            Writer::Plain(self.writable(), Some(turn))
        } else {
            Writer::Atomic(self.writable())
        }
    }

    #[inline(always)]
    fn writable<M>(&self) -> Cells<'_, M> {
        Cells { start: self.start(), len: self.cells().len, access: PhantomData }
    }
}

/// Evaluates an expression with the cells of a [`Writer`], whichever mode they have.
macro_rules! with_writer {
    ($writer:expr, |$cells:ident| $body:expr) => {
        match $writer {
            $crate::cells::Writer::Plain($cells, _turn) => $body,
            $crate::cells::Writer::Atomic($cells) => $body,
        }
    };
}
pub(crate) use with_writer;

#[inline(always)]
fn process_has_one_thread() -> bool {
    use std::sync::atomic::{AtomicU8, Ordering::Relaxed};
    // SAFETY: glibc 2.32 and later define this `char`, and clear it before a second thread starts.
    unsafe extern "C" {
        safe static __libc_single_threaded: AtomicU8;
    }
    __libc_single_threaded.load(Relaxed) != 0
}
