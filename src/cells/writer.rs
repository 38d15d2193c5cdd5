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
    /// All writers of one array must agree on `take_turns`: see [`Turn`].
    #[inline(always)]
    pub fn writer(&self, sharing: Sharing, take_turns: bool) -> Writer<'_> {
        self.writer_without_turn(sharing, take_turns).unwrap_or_else(
            #[inline(always)]
            || match Turn::take(self.start()) {
                Some(turn) => Writer::Plain(self.writable(), Some(turn)),
                None => Writer::Atomic(self.writable()),
            },
        )
    }

    /// [`Memory::writer`], unless that would have to ask for a turn.
    #[inline(always)]
    pub fn writer_without_turn(&self, sharing: Sharing, take_turns: bool) -> Option<Writer<'_>> {
        match sharing {
            Sharing::Nobody => Some(Writer::Plain(self.writable(), None)),
            Sharing::Threads if process_has_one_thread() => Some(Writer::Plain(self.writable(), None)),
            Sharing::Threads if take_turns => None,
            Sharing::Threads | Sharing::Processes => Some(Writer::Atomic(self.writable())),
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
