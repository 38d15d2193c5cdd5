//! The two ways to store, and the one rule that picks between them.

use super::Array;
use crate::simd::shared;
use crate::sys;

/// Who else may write to an array.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sharing {
    /// The caller has promised one writer, or holds `&mut`.
    Nobody,
    /// The array is private to this process.
    Threads,
    Processes,
}

/// A way to write to an array.
pub trait Stores: Copy {
    const ATOMIC: bool;

    /// Keeps later loads from passing earlier atomic stores. On x86 those stores do that themselves.
    #[inline(always)]
    fn fence() {
        if Self::ATOMIC && !cfg!(x86_vectors) {
            sys::atomic::fence(sys::atomic::Ordering::SeqCst);
        }
    }
}

/// Ordinary stores. Others may read meanwhile, but a second writer could lose its bits.
#[derive(Clone, Copy)]
pub struct Plain;

/// Atomic read-modify-writes, which any number of writers may use at once.
#[derive(Clone, Copy)]
pub struct Atomic;

impl Stores for Plain {
    const ATOMIC: bool = false;
}

impl Stores for Atomic {
    const ATOMIC: bool = true;
}

pub enum Chosen<'a> {
    Plain(Array<'a, Plain>),
    Atomic(Array<'a, Atomic>),
}

impl<'a> Array<'a, Atomic> {
    /// Picks plain stores if there can be no second writer, and atomic ones otherwise. The choice holds
    /// only until the program's own code runs again, since that may start a thread.
    ///
    /// A `reentrant` kind lets a signal handler add in the middle of a write. Its plain stores must
    /// therefore be single instructions, which not every CPU has.
    #[inline(always)]
    pub fn choose_stores(self, sharing: Sharing, reentrant: bool) -> Chosen<'a> {
        let is_alone = match sharing {
            Sharing::Nobody => true,
            Sharing::Threads => sys::process_has_one_thread(),
            Sharing::Processes => false,
        };
        if is_alone && (shared::OR_IS_ONE_INSTRUCTION || !reentrant) {
            Chosen::Plain(self.retyped())
        } else {
            Chosen::Atomic(self)
        }
    }
}

impl<'a, S: Stores> Array<'a, S> {
    /// Atomic stores are always right, so a rare path needs no second copy for plain ones.
    #[inline(always)]
    pub fn atomic(self) -> Array<'a, Atomic> {
        self.retyped()
    }
}

/// Evaluates `$body` with the array of a [`Chosen`], compiled once for each of the [`Stores`].
macro_rules! with_stores {
    ($chosen:expr, |$array:ident| $body:expr) => {
        match $chosen {
            $crate::array::Chosen::Plain($array) => $body,
            $crate::array::Chosen::Atomic($array) => $body,
        }
    };
}
pub(crate) use with_stores;
