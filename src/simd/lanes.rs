//! The vector operations that every instruction set provides.

use crate::sys::atomic::{AtomicU8, Ordering::Relaxed};

use super::{TwoKeys, level, shared};

pub const VECTOR_BYTES: usize = 32;
const WORD_BYTES: usize = size_of::<usize>();

/// Eight doubles.
pub type Doubles = [f64; 8];

/// An instruction set. Holding a value proves that the CPU supports it.
pub trait Isa: Copy {
    type Lanes: Lanes;
    type TwoKeys: TwoKeys<Half = Self::Lanes>;
    /// Whether [`Isa::mul_add`] and [`Isa::floor`] are vector instructions, on four doubles or more.
    const HAS_FAST_DOUBLES: bool = false;

    fn level(self) -> u8;

    /// Portable code is several times as long, and so is not worth a copy for each special case.
    #[inline(always)]
    fn is_portable(self) -> bool {
        self.level() == level::PORTABLE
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

    /// The low `WIDTH` bytes of `value` in every cell of that width: 2, 4 or 8.
    #[inline(always)]
    fn splat_cells<const WIDTH: usize>(self, value: u64) -> Self::Lanes {
        self.lanes(match WIDTH {
            2 => zerocopy::transmute!([value as u16; 16]),
            4 => [value as u32; 8],
            _ => zerocopy::transmute!([value; 4]),
        })
    }

    /// All ones in the cells of `WIDTH` bytes that are equal, 0 in the others.
    #[inline(always)]
    fn equal_cells<const WIDTH: usize>(self, a: Self::Lanes, b: Self::Lanes) -> Self::Lanes {
        macro_rules! cell_by_cell {
            ($cell:ty) => {{
                let [a, b]: [[$cell; VECTOR_BYTES / size_of::<$cell>()]; 2] =
                    zerocopy::transmute!([a.to_array(), b.to_array()]);
                let mut equal = a;
                for cell in 0..a.len() {
                    equal[cell] = <$cell>::from(a[cell] == b[cell]).wrapping_neg();
                }
                self.lanes(zerocopy::transmute!(equal))
            }};
        }
        match WIDTH {
            2 => cell_by_cell!(u16),
            4 => a.eq(b),
            _ => cell_by_cell!(u64),
        }
    }

    fn join(self, low: Self::Lanes, high: Self::Lanes) -> Self::TwoKeys;

    /// The low 32 bits of each word, in all lanes of its half.
    #[inline(always)]
    fn splat_low_halves(self, words: &[u64; 2]) -> Self::TwoKeys {
        self.join(self.splat(words[0] as u32), self.splat(words[1] as u32))
    }

    /// `a * b + c`, rounded once.
    #[inline(always)]
    fn mul_add(self, a: Doubles, b: Doubles, c: Doubles) -> Doubles {
        core::array::from_fn(|lane| libm::fma(a[lane], b[lane], c[lane]))
    }

    #[inline(always)]
    fn floor(self, values: Doubles) -> Doubles {
        values.map(libm::floor)
    }

    /// The low 32 bits of each double.
    #[inline(always)]
    fn low_halves(self, values: Doubles) -> [u32; 8] {
        core::array::from_fn(|lane| values[lane].to_bits() as u32)
    }

    /// The byte at each offset, in its lane. Other threads may be writing them. Lanes before the last `count`
    /// may be all ones instead.
    ///
    /// # Safety
    /// Those bytes are valid for reads.
    #[inline(always)]
    unsafe fn gather_bytes(self, start: *mut u8, offsets: &[u32; 8], _count: usize) -> Self::Lanes {
        // SAFETY: the caller's promise.
        self.lanes(offsets.map(|offset| unsafe { AtomicU8::from_ptr(start.add(offset as usize)) }.load(Relaxed).into()))
    }

    /// Reads memory that other threads may be writing: see [`shared`].
    ///
    /// # Safety
    /// `from` is valid for reads of 32 bytes. It need not be aligned.
    #[inline(always)]
    unsafe fn load(self, from: *const u8) -> Self::Lanes {
        // SAFETY: the caller's promise.
        self.lanes(zerocopy::transmute!(unsafe { [shared::load(from), shared::load(from.add(16))] }))
    }

    /// # Safety
    /// As for [`Isa::load`], with 64 bytes.
    #[inline(always)]
    unsafe fn load_two(self, from: *const u8) -> [Self::Lanes; 2] {
        // SAFETY: the caller's promise.
        unsafe { [self.load(from), self.load(from.add(VECTOR_BYTES))] }
    }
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
    const PIECES: usize = VECTOR_BYTES / WORD_BYTES;

    fn to_array(self) -> [u32; 8];
    fn and(self, other: Self) -> Self;
    fn or(self, other: Self) -> Self;
    /// `self & !other`.
    fn without(self, other: Self) -> Self;
    fn add(self, other: Self) -> Self;
    fn xor(self, other: Self) -> Self;
    fn min(self, other: Self) -> Self;
    /// All ones in the lanes that are equal, 0 in the others.
    fn eq(self, other: Self) -> Self;
    fn is_zero(self) -> bool;

    /// The highest bit of each byte.
    #[inline(always)]
    fn byte_signs(self) -> u32 {
        let words: [u64; 4] = zerocopy::transmute!(self.to_array());
        // SWAR: the product gathers a word's eight bits in its top byte.
        u32::from_le_bytes(
            words.map(|word| ((word & 0x8080_8080_8080_8080).wrapping_mul(0x0002_0408_1020_4081) >> 56) as u8),
        )
    }

    /// Whether one of the [`Lanes::PIECES`] differs between the two.
    #[inline(always)]
    fn differs(self, other: Self, piece: usize) -> bool {
        let differences: [usize; VECTOR_BYTES / WORD_BYTES] = zerocopy::transmute!(self.xor(other).to_array());
        differences[piece % differences.len()] != 0
    }

    /// Atomically replaces one piece of `self` in memory with that of `new`. Returns false if
    /// memory holds something else.
    ///
    /// # Safety
    /// `at` is valid for writes of 32 bytes and aligned to 32.
    #[inline(always)]
    unsafe fn exchange(self, new: Self, at: *mut u8, piece: usize) -> bool {
        let [old, new]: [[usize; VECTOR_BYTES / WORD_BYTES]; 2] =
            zerocopy::transmute!([self.to_array(), new.to_array()]);
        let piece = piece % old.len();
        // SAFETY: the caller's promise.
        unsafe {
            shared::exchange::<WORD_BYTES>(at.add(piece * WORD_BYTES), old[piece] as u64, new[piece] as u64, true)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simd::{Portable, dispatch};

    #[inline(always)]
    fn every_operation(isa: impl Isa, a: [u32; 8], b: [u32; 8]) -> ([[u32; 8]; 12], bool, u32) {
        let (a, b) = (isa.lanes(a), isa.lanes(b));
        let (below_64, below_32) = (b.and(isa.splat(63)), b.and(isa.splat(31)));
        let results = [
            a.and(b),
            a.or(b),
            a.without(b),
            a.add(b),
            a.mul(b),
            a.shl(below_64),
            a.shr(below_32),
            a.eq(b),
            a.xor(b),
            a.min(b),
            isa.equal_cells::<2>(a, b),
            isa.equal_cells::<8>(a, b),
        ];
        (results.map(Lanes::to_array), a.without(b).is_zero(), a.byte_signs())
    }

    dispatch! {
        fn on_this_cpu(isa <= AVX512, a: [u32; 8], b: [u32; 8]) -> ([[u32; 8]; 12], bool, u32) {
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
