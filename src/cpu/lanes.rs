//! The vector operations that every instruction set provides.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::Pair;

/// The size of one vector.
pub const LANES_BYTES: usize = 32;

/// An instruction set. Holding a value proves that the CPU supports it.
pub trait Isa: Copy {
    type Lanes: Lanes;
    type Pair: Pair<Half = Self::Lanes>;
    /// Whether four or more doubles fit a vector, with a fused multiply-add.
    const HAS_WIDE_DOUBLES: bool = false;

    /// Portable code is several times as long, and so is not worth a copy for each special case.
    #[inline(always)]
    fn is_portable(self) -> bool {
        false
    }

    /// Runs `body`: inline, or if portable as one copy that all callers share.
    #[inline(always)]
    fn compactly<T>(self, body: impl FnOnce() -> T) -> T {
        #[inline(never)]
        fn shared<T>(body: impl FnOnce() -> T) -> T {
            body()
        }
        if self.is_portable() { shared(body) } else { body() }
    }

    fn lanes(self, values: [u32; 8]) -> Self::Lanes;

    #[inline(always)]
    fn splat(self, value: u32) -> Self::Lanes {
        self.lanes([value; 8])
    }

    fn pair(self, low: Self::Lanes, high: Self::Lanes) -> Self::Pair;

    /// The low 32 bits of each word, in all lanes of its half.
    #[inline(always)]
    fn splat_low_halves(self, words: &[u64; 2]) -> Self::Pair {
        self.pair(self.splat(words[0] as u32), self.splat(words[1] as u32))
    }

    /// A byte in each lane: from `byte` for the first `count`, which is at least 1, and 255 in the rest.
    #[inline(always)]
    fn collect_bytes(self, count: usize, byte: impl Fn(usize) -> u8) -> Self::Lanes {
        self.lanes(std::array::from_fn(|lane| if lane < count { byte(lane).into() } else { 255 }))
    }

    /// Reads memory that other threads may be writing. Each byte is one that it held at some time.
    ///
    /// # Safety
    /// `from` is valid for reads of 32 bytes. It need not be aligned.
    unsafe fn load(self, from: *const u8) -> Self::Lanes;
}

/// What it takes to make masks, in 32-bit lanes.
pub trait Shifts: Copy {
    fn mul(self, other: Self) -> Self;
    /// Counts are below 64, and from 32 on give 0.
    fn shl(self, counts: Self) -> Self;
    /// Counts are below 32.
    fn shr(self, counts: Self) -> Self;
}

/// Eight 32-bit lanes. Arithmetic wraps.
pub trait Lanes: Shifts {
    /// How many atomic operations it takes to replace all lanes.
    const PIECES: usize = 4;

    fn to_array(self) -> [u32; 8];
    fn and(self, other: Self) -> Self;
    fn or(self, other: Self) -> Self;
    /// `self & !other`.
    fn without(self, other: Self) -> Self;
    fn add(self, other: Self) -> Self;
    fn sub(self, other: Self) -> Self;
    fn xor(self, other: Self) -> Self;
    /// All ones in the lanes that are equal, 0 in the others.
    fn eq(self, other: Self) -> Self;
    fn is_zero(self) -> bool;

    /// # Safety
    /// `to` is valid for writes of 32 bytes and aligned to 32.
    unsafe fn store(self, to: *mut u8);

    /// Atomically replaces one piece of `self` in memory with that of `new`. Returns false if
    /// memory holds something else.
    ///
    /// # Safety
    /// As for [`Lanes::store`], and `piece < PIECES`.
    #[inline(always)]
    unsafe fn exchange(self, new: Self, at: *mut u8, piece: usize) -> bool {
        // SAFETY: the sizes agree, every bit pattern is valid, and the caller vouches for the rest.
        unsafe {
            let [old, new] = std::mem::transmute::<[[u32; 8]; 2], [[u64; 4]; 2]>([self.to_array(), new.to_array()]);
            let (old, new) = (old[piece % 4], new[piece % 4]);
            old == new
                || AtomicU64::from_ptr(at.cast::<u64>().add(piece)).compare_exchange(old, new, Relaxed, Relaxed).is_ok()
        }
    }
}

/// A volatile read with no demand on alignment.
///
/// # Safety
/// `from` is valid for reads of a `T`, and every bit pattern is a valid `T`.
#[inline(always)]
pub(super) unsafe fn read_shared<T: Copy>(from: *const u8) -> T {
    #[repr(C, packed)]
    #[derive(Clone, Copy)]
    struct Unaligned<T>(T);
    // SAFETY: the caller's promise; `Unaligned` has alignment 1.
    unsafe { from.cast::<Unaligned<T>>().read_volatile().0 }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cpu::{Portable, dispatch};

    #[inline(always)]
    fn every_operation(isa: impl Isa, a: [u32; 8], b: [u32; 8]) -> ([[u32; 8]; 10], bool) {
        let (a, b) = (isa.lanes(a), isa.lanes(b));
        let (below_64, below_32) = (b.and(isa.splat(63)), b.and(isa.splat(31)));
        let results = [
            a.and(b),
            a.or(b),
            a.without(b),
            a.add(b),
            a.sub(b),
            a.mul(b),
            a.shl(below_64),
            a.shr(below_32),
            a.eq(b),
            a.xor(b),
        ];
        (results.map(Lanes::to_array), a.without(b).is_zero())
    }

    dispatch! {
        fn on_this_cpu(isa <= WIDE, a: [u32; 8], b: [u32; 8]) -> ([[u32; 8]; 10], bool) {
            every_operation(isa, a, b)
        }
    }

    #[test]
    fn the_chosen_instruction_set_agrees_with_the_portable_one() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..10_000 {
            let a = [(); 8].map(|()| random.u32(..));
            let b = a.map(|lane| if random.u8(..4) == 0 { random.u32(..) } else { lane });
            assert_eq!(on_this_cpu(a, b), every_operation(Portable, a, b));
        }
    }
}
