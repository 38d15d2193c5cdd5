//! Passes over a whole array.

use std::marker::PhantomData;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use super::blocks::Vector;
use super::{Cells, Mode, ReadOnly};
use crate::cpu::{Isa, LANES_BYTES, Lanes};

/// A way to make one array's bytes from two. It treats each byte by itself.
pub trait Combine: Copy {
    fn apply<I: Isa>(self, isa: I, ours: I::Lanes, theirs: I::Lanes) -> I::Lanes;
}

impl<'a> From<&'a [u8]> for Cells<'a> {
    fn from(bytes: &'a [u8]) -> Self {
        Self { start: NonNull::from(bytes).cast(), len: bytes.len(), access: PhantomData }
    }
}

impl Cells<'_> {
    /// The whole groups of `N` vectors.
    #[inline(always)]
    pub fn vectors<I: Isa, const N: usize>(self, isa: I) -> impl Iterator<Item = [I::Lanes; N]> {
        (0..self.len / (N * LANES_BYTES)).map(
            #[inline(always)]
            move |group| {
                let start = self.start.as_ptr().wrapping_add(group * N * LANES_BYTES);
                // The CPU's own prefetcher stops at the end of each page.
                crate::cpu::prefetch(start.wrapping_add(4096));
                // SAFETY: the group lies in the array.
                std::array::from_fn(
                    #[inline(always)]
                    |index| unsafe { isa.load(start.add(index * LANES_BYTES)) },
                )
            },
        )
    }

    /// Shows `visit` the array in pieces, each copied to `scratch` so that it holds still.
    #[inline(always)]
    pub fn scan<E>(self, scratch: &mut [u8], mut visit: impl FnMut(&[u8]) -> Result<(), E>) -> Result<(), E> {
        let mut rest = self;
        while rest.len > 0 && !scratch.is_empty() {
            let count = rest.len.min(scratch.len());
            // SAFETY: both ranges are in bounds, and no `Cells` can point into a `&mut`.
            unsafe { rest.start.as_ptr().copy_to_nonoverlapping(scratch.as_mut_ptr(), count) };
            visit(&scratch[..count])?;
            rest = rest.part(count, usize::MAX);
        }
        Ok(())
    }
}

impl<M: Mode> Cells<'_, M> {
    pub fn clear(self) {
        // SAFETY: the array is writable.
        unsafe { self.start.write_bytes(0, self.len) }
    }

    /// Combines `theirs`, which may be this very array, into it.
    #[inline(always)]
    pub fn combine(self, isa: impl Isa, theirs: Cells<'_>, rule: impl Combine) {
        let len = self.len.min(theirs.len);
        let head = (self.start.addr().get().wrapping_neg() % LANES_BYTES).min(len);
        let vectors = (len - head) / LANES_BYTES;
        for offset in (0..vectors).map(|index| head + index * LANES_BYTES) {
            // SAFETY: 32 bytes at this offset lie in both arrays, and `head` aligns ours.
            let (ours, theirs) =
                unsafe { (Vector::<M>::at(self.start.add(offset)), Vector::<ReadOnly>::at(theirs.start.add(offset))) };
            let theirs = theirs.load(isa);
            ours.update(
                isa,
                #[inline(always)]
                |ours| rule.apply(isa, ours, theirs),
            );
        }
        for offset in (0..head).chain(head + vectors * LANES_BYTES..len) {
            // SAFETY: the offset lies in both arrays, and theirs is only loaded.
            let [ours, theirs] =
                [self.start, theirs.start].map(|start| unsafe { start.add(offset).cast::<AtomicU8>().as_ref() });
            let theirs = isa.splat(theirs.load(Relaxed).into());
            let mut old = ours.load(Relaxed);
            loop {
                let new = rule.apply(isa, isa.splat(old.into()), theirs).to_array()[0] as u8;
                if !M::ATOMIC {
                    ours.store(new, Relaxed);
                } else if let Err(now) = ours.compare_exchange(old, new, Relaxed, Relaxed) {
                    old = now;
                    continue;
                }
                break;
            }
        }
    }
}
