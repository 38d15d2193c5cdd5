//! The vector operations that every instruction set provides.

use crate::sys::atomic::{AtomicU8, Ordering::Relaxed};

use super::{TwoKeys, level, shared};

pub const VECTOR_BYTES: usize = 32;
const WORD_BYTES: usize = size_of::<usize>();

/// An instruction set. Holding a value proves that the CPU supports it.
pub trait Isa: Copy {
    type Lanes: Lanes;
    type TwoKeys: TwoKeys;

    fn level(self) -> u8;

    /// Portable code is several times as long, and so is not worth a copy for each special case.
    /// Runs `code` inline if there are vectors. Without them it is long, so all callers share one copy.
    #[inline(always)]
    fn shared_if_portable<T>(self, code: impl FnOnce() -> T) -> T {
        #[inline(never)]
        fn call<T>(code: impl FnOnce() -> T) -> T {
            code()
        }
        if self.is_portable() { call(code) } else { code() }
    }

    #[inline(always)]
    fn is_portable(self) -> bool {
        self.level() == level::PORTABLE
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
            1 => cell_by_cell!(u8),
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

    /// `(first + i * step) % (last + 1)` in the last `len` lanes, for `i` from 0 on; the others have `i` 0.
    /// It is exact while the sums stay below 2^40. In any case no lane is above `last`.
    #[inline(always)]
    fn remainders(self, first: u64, step: u32, len: usize, last: u32) -> Self::Lanes {
        let sum = |lane: usize| first + (lane + len).saturating_sub(8) as u64 * u64::from(step);
        self.lanes(core::array::from_fn(|lane| (sum(lane) % (u64::from(last) + 1)) as u32))
    }

    /// The byte at each offset, in its lane. Other threads may be writing them. Lanes before the last `len`
    /// may be all ones instead.
    ///
    /// # Safety
    /// Those bytes are valid for reads.
    #[inline(always)]
    unsafe fn gather_bytes(self, start: *mut u8, offsets: &[u32; 8], _len: usize) -> Self::Lanes {
        // SAFETY: each byte is valid for reads, which is all that a relaxed load needs.
        self.lanes(offsets.map(|offset| unsafe { AtomicU8::from_ptr(start.add(offset as usize)) }.load(Relaxed).into()))
    }

    /// Reads memory that other threads may be writing: see [`shared`].
    ///
    /// # Safety
    /// `from` is valid for reads of 32 bytes. It need not be aligned.
    #[inline(always)]
    unsafe fn load(self, from: *const u8) -> Self::Lanes {
        // SAFETY: the two halves are the 32 bytes that the caller vouches for.
        self.lanes(zerocopy::transmute!(unsafe { [shared::load(from), shared::load(from.add(16))] }))
    }

    /// # Safety
    /// As for [`Isa::load`], with 64 bytes.
    #[inline(always)]
    unsafe fn load_two(self, from: *const u8) -> [Self::Lanes; 2] {
        // SAFETY: the two vectors are the 64 bytes that the caller vouches for.
        unsafe { [self.load(from), self.load(from.add(VECTOR_BYTES))] }
    }

    /// Writes memory that other threads may be reading: see [`shared`].
    ///
    /// # Safety
    /// `to` is aligned to 16, and valid for writes of 32 bytes.
    #[inline(always)]
    unsafe fn store(self, to: *mut u8, lanes: Self::Lanes) {
        let [low, high] = zerocopy::transmute!(lanes.to_array());
        // SAFETY: the two halves are the 32 bytes that the caller vouches for.
        unsafe { [shared::store(to, low), shared::store(to.add(16), high)] };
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
    /// All ones in the lanes that are equal, 0 in the others.
    fn eq(self, other: Self) -> Self;
    fn is_zero(self) -> bool;

    /// A bit for each vector that is 0, from the lowest on.
    #[inline(always)]
    fn which_are_zero(vectors: [Self; 8]) -> u8 {
        (0..8).fold(0, |bits, place| bits | u8::from(vectors[place].is_zero()) << place)
    }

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
        // SAFETY: the piece is an aligned word of the 32 bytes that the caller vouches for.
        unsafe {
            shared::exchange::<WORD_BYTES>(at.add(piece * WORD_BYTES), old[piece] as u64, new[piece] as u64, true)
        }
    }
}

/// The numbers of the set bits, from the lowest on.
#[inline(always)]
pub fn set_bits(mut bits: u64) -> impl Iterator<Item = usize> + Clone {
    core::iter::from_fn(move || {
        let number = (bits != 0).then_some(bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        number
    })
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
            isa.equal_cells::<1>(a, b),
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

    dispatch! {
        fn remainders(isa <= AVX512, first: u64, step: u32, len: usize, last: u32) -> [u32; 8] {
            isa.remainders(first, step, len, last).to_array()
        }
    }

    #[test]
    fn remainders_are_exact() {
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..500_000 {
            let modulus = [1, u32::MAX, (random.u32(..) >> random.u32(..32)).max(1)][random.usize(..8).min(2)];
            let multiple = random.u32(..) / modulus * modulus;
            let mut hash = || [0, u32::MAX, multiple, multiple.wrapping_sub(1), random.u32(..)][random.usize(..5)];
            let (a, b) = (hash(), hash());
            let (first, len) = (u64::from(a) + random.u64(..=248) * u64::from(b), random.usize(1..=8));
            assert_eq!(remainders(first, b, len, modulus - 1), Portable.remainders(first, b, len, modulus - 1));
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
