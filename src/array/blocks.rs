//! An array seen as blocks of whole vectors.

use core::marker::PhantomData;
use core::ptr::NonNull;

use super::{Array, Stores, fastrange};
use crate::error::impossible;
use crate::simd::{Isa, Lanes, VECTOR_BYTES, prefetch, shared};

/// Blocks of `VECTORS` vectors. A 64-bit word picks one, so no index can be out of bounds.
#[derive(Clone, Copy)]
pub struct Blocks<'a, S, const VECTORS: usize>(Array<'a, S>);

impl<'a, S: Copy, const VECTORS: usize> Blocks<'a, S, VECTORS> {
    const BYTES: usize = VECTORS * VECTOR_BYTES;

    /// `None` unless the array is one or more whole blocks.
    #[inline(always)]
    pub fn new(array: Array<'a, S>) -> Option<Self> {
        (array.len != 0 && array.len.is_multiple_of(Self::BYTES)).then_some(Self(array))
    }

    #[inline(always)]
    pub fn array(self) -> Array<'a, S> {
        self.0
    }

    #[inline(always)]
    pub fn count(self) -> usize {
        self.0.len / Self::BYTES
    }

    /// The number of the block that `word` picks.
    #[inline(always)]
    pub fn index_of(self, word: u64) -> usize {
        fastrange(word, self.0.len as u64) as usize / Self::BYTES
    }

    /// An index past the end counts as the last.
    #[inline(always)]
    pub fn get(self, index: usize) -> Block<'a, S, VECTORS> {
        // SAFETY: the block is in the array.
        Block(unsafe { Vector::at(self.0.start.add(index.min(self.count() - 1) * Self::BYTES)) })
    }

    /// Starts to fetch the block that `word` picks. Any address in it will do, which saves rounding.
    #[inline(always)]
    pub fn prefetch_block(self, word: u64) {
        prefetch(self.0.start.as_ptr().wrapping_add(fastrange(word, self.0.len as u64) as usize));
    }

    #[inline(always)]
    pub fn pick(self, word: u64) -> Block<'a, S, VECTORS> {
        let offset = fastrange(word, self.0.len as u64) as usize & !(Self::BYTES - 1);
        // SAFETY: the block starts in the array, which holds only whole ones.
        Block(unsafe { Vector::at(self.0.start.add(offset)) })
    }
}

impl<'a, S: Copy> Array<'a, S> {
    #[inline(always)]
    pub fn first_line(self) -> Option<Block<'a, S, 2>> {
        // SAFETY: the line is in the array.
        (self.len >= 2 * VECTOR_BYTES).then(|| Block(unsafe { Vector::at(self.start) }))
    }
}

/// A block, known by its first vector.
#[derive(Clone, Copy)]
pub struct Block<'a, S, const VECTORS: usize>(pub(super) Vector<'a, S>);

impl<'a, S, const VECTORS: usize> Block<'a, S, VECTORS> {
    #[inline(always)]
    pub fn vector(self, index: usize) -> Vector<'a, S> {
        // SAFETY: the index is taken modulo the size of the block.
        unsafe { Vector::at(self.0.start.add(index % VECTORS * VECTOR_BYTES)) }
    }

    /// Reads one of its 64-bit words, with acquire ordering.
    #[inline(always)]
    pub fn word(&self, index: usize) -> u64 {
        // SAFETY: the index is taken modulo the size of the block.
        unsafe { shared::load_acquire(self.0.start.as_ptr().add(index % (4 * VECTORS) * 8)) }
    }
}

impl<S: Copy> Block<'_, S, 2> {
    /// See [`Vector::load_in_order`].
    #[inline(always)]
    pub fn load_in_order<I: Isa>(self, isa: I) -> [I::Lanes; 2] {
        if cfg!(x86_vectors) {
            // SAFETY: the block has two vectors.
            return unsafe { isa.load_two(self.0.start.as_ptr()) };
        }
        [self.vector(0).load_in_order(isa), self.vector(1).load_in_order(isa)]
    }
}

impl<'a, S: Stores, const VECTORS: usize> Block<'a, S, VECTORS> {
    /// Returns the word as it was.
    #[inline(always)]
    pub fn change_word(self, index: usize, change: impl Fn(u64) -> u64) -> u64 {
        loop {
            let old = self.word(index);
            if self.replace::<8>(8 * index, old, change(old)) {
                return old;
            }
        }
    }

    pub fn set_word(self, index: usize, value: u64) {
        self.change_word(index, |_| value);
    }

    /// Replaces the cell of `WIDTH` bytes at `offset`, unless it no longer holds `old`.
    #[inline(always)]
    pub fn replace<const WIDTH: usize>(self, offset: usize, old: u64, new: u64) -> bool {
        if !self.0.start.addr().get().is_multiple_of(VECTOR_BYTES) {
            return impossible(true);
        }
        // SAFETY: the cell is in the block, aligned and writable.
        unsafe {
            shared::exchange::<WIDTH>(
                self.0.start.as_ptr().add((offset % (VECTORS * VECTOR_BYTES)) & !(WIDTH - 1)),
                old,
                new,
                S::ATOMIC,
            )
        }
    }
}

/// 32 bytes of an array.
#[derive(Clone, Copy)]
pub struct Vector<'a, S> {
    start: NonNull<u8>,
    array: PhantomData<Array<'a, S>>,
}

impl<S> PartialEq for Vector<'_, S> {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        self.start == other.start
    }
}

impl<S> Vector<'_, S> {
    /// # Safety
    /// 32 bytes at `start` lie in an `Array<S>`.
    #[inline(always)]
    pub(super) unsafe fn at(start: NonNull<u8>) -> Self {
        Self { start, array: PhantomData }
    }

    #[inline(always)]
    pub(super) fn address(&self) -> usize {
        self.start.addr().get()
    }

    #[inline(always)]
    pub fn prefetch(&self) {
        prefetch(self.start.as_ptr());
    }

    #[inline(always)]
    pub fn load<I: Isa>(&self, isa: I) -> I::Lanes {
        // SAFETY: the 32 bytes lie in an array, as `at` requires.
        unsafe { isa.load(self.start.as_ptr()) }
    }

    /// One of its eight lanes.
    #[inline(always)]
    pub fn lane(&self, index: usize) -> u32 {
        // SAFETY: the 32 bytes lie in an array, as `at` requires.
        unsafe { shared::load_lane(self.start.as_ptr(), index % 8) }
    }

    /// Like [`Vector::load`], but no byte is older than one before it, or than an earlier such load.
    #[inline(always)]
    pub fn load_in_order<I: Isa>(&self, isa: I) -> I::Lanes {
        // x86 never reorders loads.
        if cfg!(x86_vectors) {
            return self.load(isa);
        }
        // SAFETY: the 32 bytes lie in an array, as `at` requires.
        let words: [u64; 4] =
            core::array::from_fn(|word| unsafe { shared::load_acquire(self.start.as_ptr().add(8 * word)) });
        isa.lanes(zerocopy::transmute!(words))
    }
}

impl<S: Stores> Vector<'_, S> {
    /// Sets `bits` in a vector that was loaded as `seen`, and lacked one of them. Returns false if
    /// another writer has set the last missing bit meanwhile.
    #[inline(always)]
    pub fn set_bits<I: Isa>(&self, isa: I, seen: I::Lanes, bits: I::Lanes) -> bool {
        if S::ATOMIC {
            return isa.shared_if_portable(
                #[inline(always)]
                || self.combine::<true, I>(isa, seen, bits),
            );
        }
        // SAFETY: the 32 bytes lie in a writable array, as `at` and `Stores` require.
        unsafe { isa.store(self.start.as_ptr(), seen.or(bits)) };
        true
    }

    /// ORs or ANDs `theirs` into a vector that was loaded as `seen`. Atomic stores go piece by piece. The
    /// result is false if another writer got to the last piece first, and left nothing there to change.
    #[inline(always)]
    pub fn combine<const OR: bool, I: Isa>(&self, isa: I, seen: I::Lanes, theirs: I::Lanes) -> bool {
        let start = self.start.as_ptr();
        if !S::ATOMIC {
            // SAFETY: the 32 bytes lie in a writable array, as `at` and `Stores` require.
            unsafe { shared::combine_words(start, &zerocopy::transmute!(theirs.to_array()), OR) };
            return true;
        }
        let wanted = if OR { seen.or(theirs) } else { seen.and(theirs) };
        if !start.addr().is_multiple_of(VECTOR_BYTES) {
            return impossible(false);
        }
        let mut changed = false;
        for piece in 0..I::Lanes::PIECES {
            let (mut old, mut new) = (seen, wanted);
            while old.differs(new, piece) {
                // SAFETY: the 32 bytes lie in a writable array, and their alignment was checked.
                changed = unsafe { old.exchange(new, start, piece) };
                if changed {
                    break;
                }
                old = self.load(isa);
                new = if OR { old.or(theirs) } else { old.and(theirs) };
            }
        }
        changed
    }
}
