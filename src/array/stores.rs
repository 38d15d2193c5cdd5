//! Keeps writers apart: from who shares an array follows how it is written.

use core::marker::PhantomData;

use super::sole_writer::Writers;
use super::{Array, Memory, SoleWriter, Writable};
use crate::sys;

/// Who else may write to an array.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sharing {
    Nobody,
    Threads,
    Processes,
}

/// A way to write to an array.
pub trait Stores: Copy {
    const ATOMIC: bool;
}

/// No other thread is writing. On x86 each write is one instruction, so a signal handler still may.
#[derive(Clone, Copy)]
pub struct Plain;

/// Atomic read-modify-writes: others may be writing.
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

impl Memory<'_, Writable> {
    /// For writes whose loss to a sole writer would cost no key.
    pub fn atomic_array(&self) -> Array<'_, Atomic> {
        Array { start: self.start(), len: self.array().len, stores: PhantomData }
    }

    /// Whether writes must be atomic.
    #[inline(always)]
    fn is_shared(sharing: Sharing) -> bool {
        // Even one thread has signal handlers, and only x86 has plain stores that those cannot split.
        let alone = cfg!(x86_vectors) && sharing == Sharing::Threads && sys::process_has_one_thread();
        !alone && sharing != Sharing::Nobody
    }

    /// The choice holds only until the caller's code runs again, since that may start a thread.
    #[inline(always)]
    pub fn stores(&self, sharing: Sharing) -> Chosen<'_> {
        self.choose_stores(sharing).unwrap_or_else(|| self.join_writers())
    }

    /// `None` is rare, and leaves the choice to [`Memory::stores`].
    #[inline(always)]
    pub fn choose_stores(&self, sharing: Sharing) -> Option<Chosen<'_>> {
        let Array { start, len, .. } = self.array();
        if !Self::is_shared(sharing) {
            return Some(Chosen::Plain(Array { start, len, stores: PhantomData }));
        }
        self.writers().is_none_or(Writers::include_us).then_some(Chosen::Atomic(Array {
            start,
            len,
            stores: PhantomData,
        }))
    }

    fn join_writers(&self) -> Chosen<'_> {
        self.writers().inspect(|writers| writers.join());
        Chosen::Atomic(self.atomic_array())
    }

    /// For a batch that would otherwise need atomics.
    pub fn sole_writer(&self, sharing: Sharing) -> Option<SoleWriter<'_>> {
        self.writers().filter(|_| Self::is_shared(sharing))?.sole()
    }
}

/// Evaluates `$body` with the writable array of `$memory`, compiled once for each of the [`Stores`].
macro_rules! with_stores {
    ($memory:expr, $sharing:expr, |$array:ident| $body:expr) => {
        with_stores!($memory.stores($sharing), |$array| $body)
    };
    ($chosen:expr, |$array:ident| $body:expr) => {
        match $chosen {
            $crate::array::Chosen::Plain($array) => $body,
            $crate::array::Chosen::Atomic($array) => $body,
        }
    };
}
pub(crate) use with_stores;

impl<'a, S: Stores> Array<'a, S> {
    #[inline(always)]
    pub fn atomic(self) -> Array<'a, Atomic> {
        Array { start: self.start, len: self.len, stores: PhantomData }
    }
}
