//! AVX2's lanes, and two sets of them in one 512-bit register.

use std::arch::x86_64::*;

use super::avx2::{Avx2, Vector, intrinsics};
use super::lanes::{Isa, Shifts, read_shared};
use super::pair::Pair;

#[derive(Clone, Copy)]
pub struct Avx512(Avx2);

impl Avx512 {
    #[target_feature(enable = "avx512f,cmpxchg16b")]
    #[inline]
    pub fn new() -> Self {
        Self(Avx2::new())
    }
}

/// Only an [`Avx512`] makes one, so it too proves that the CPU has the instructions.
#[derive(Clone, Copy)]
pub struct Wide(__m512i);

impl Isa for Avx512 {
    type Lanes = Vector;
    type Pair = Wide;
    const HAS_WIDE_DOUBLES: bool = true;

    #[inline(always)]
    fn lanes(self, values: [u32; 8]) -> Vector {
        self.0.lanes(values)
    }

    #[inline(always)]
    fn collect_bytes(self, count: usize, byte: impl Fn(usize) -> u8) -> Vector {
        self.0.collect_bytes(count, byte)
    }

    #[inline(always)]
    unsafe fn load(self, from: *const u8) -> Vector {
        // SAFETY: the caller's promise.
        unsafe { self.0.load(from) }
    }

    #[inline(always)]
    fn pair(self, low: Vector, high: Vector) -> Wide {
        // SAFETY: `self` proves AVX-512.
        Wide(unsafe { _mm512_inserti64x4::<1>(_mm512_castsi256_si512(low.0), high.0) })
    }

    #[inline(always)]
    fn splat_low_halves(self, words: &[u64; 2]) -> Wide {
        // SAFETY: `self` proves AVX-512, and `words` has 16 bytes. The read is volatile, or LLVM
        // would build the vector from the general registers that hold the words too.
        Wide(unsafe {
            let order = _mm512_setr_epi32(0, 0, 0, 0, 0, 0, 0, 0, 2, 2, 2, 2, 2, 2, 2, 2);
            _mm512_permutexvar_epi32(order, _mm512_castsi128_si512(read_shared(words.as_ptr().cast())))
        })
    }
}

impl Shifts for Wide {
    intrinsics! {
        mul: |a, b| _mm512_mullo_epi32(a, b);
        shl: |a, b| _mm512_sllv_epi32(a, b);
        shr: |a, b| _mm512_srlv_epi32(a, b);
    }
}

impl Pair for Wide {
    type Half = Vector;

    #[inline(always)]
    fn halves(self) -> [Vector; 2] {
        // SAFETY: `self` proves AVX-512.
        unsafe { [Vector(_mm512_castsi512_si256(self.0)), Vector(_mm512_extracti64x4_epi64::<1>(self.0))] }
    }

    #[inline(always)]
    fn misses(self, blocks: Self) -> [u8; 2] {
        // SAFETY: `self` proves AVX-512.
        unsafe { _mm512_testn_epi32_mask(self.0, blocks.0) }.to_le_bytes()
    }
}
