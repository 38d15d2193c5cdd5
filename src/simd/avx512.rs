//! AVX2's lanes, and two sets of them in one 512-bit register.

use core::arch::x86_64::*;
use core::mem::transmute;

use super::avx2::{Avx2, Vector, intrinsics};
use super::lanes::Doubles;
use super::{Isa, Shifts, TwoKeys, level};

#[derive(Clone, Copy)]
pub struct Avx512(Avx2);

impl Avx512 {
    #[target_feature(enable = "avx512f,fma,cmpxchg16b")]
    #[inline]
    pub fn new() -> Self {
        Self(Avx2::new())
    }
}

/// Only an [`Avx512`] makes one, so it too proves that the CPU has the instructions.
#[derive(Clone, Copy)]
pub struct Zmm(__m512i);

#[repr(C, packed)]
struct Unaligned(__m128i);

impl Isa for Avx512 {
    type Lanes = Vector;
    type TwoKeys = Zmm;
    const HAS_FAST_DOUBLES: bool = true;

    #[inline(always)]
    fn level(self) -> u8 {
        level::AVX512
    }

    #[inline(always)]
    fn equal_cells<const WIDTH: usize>(self, a: Vector, b: Vector) -> Vector {
        self.0.equal_cells::<WIDTH>(a, b)
    }

    #[inline(always)]
    fn mul_add(self, a: Doubles, b: Doubles, c: Doubles) -> Doubles {
        // SAFETY: `self` proves AVX-512; the sizes agree, and every bit pattern is valid.
        unsafe {
            let [a, b, c] = transmute::<[Doubles; 3], [__m512d; 3]>([a, b, c]);
            transmute(_mm512_fmadd_pd(a, b, c))
        }
    }

    #[inline(always)]
    fn floor(self, values: Doubles) -> Doubles {
        // SAFETY: as for `mul_add`.
        unsafe { transmute(_mm512_roundscale_pd::<_MM_FROUND_FLOOR>(transmute::<Doubles, __m512d>(values))) }
    }

    #[inline(always)]
    fn low_halves(self, values: Doubles) -> [u32; 8] {
        // SAFETY: as for `mul_add`.
        unsafe { transmute(_mm512_cvtepi64_epi32(transmute::<Doubles, __m512i>(values))) }
    }

    #[inline(always)]
    fn lanes(self, values: [u32; 8]) -> Vector {
        self.0.lanes(values)
    }

    #[inline(always)]
    unsafe fn gather_bytes(self, start: *mut u8, offsets: &[u32; 8], count: usize) -> Vector {
        // SAFETY: the caller's promise.
        unsafe { self.0.gather_bytes(start, offsets, count) }
    }

    #[inline(always)]
    unsafe fn load(self, from: *const u8) -> Vector {
        // SAFETY: the caller's promise.
        unsafe { self.0.load(from) }
    }

    #[inline(always)]
    fn join(self, low: Vector, high: Vector) -> Zmm {
        // SAFETY: `self` proves AVX-512.
        Zmm(unsafe { _mm512_inserti64x4::<1>(_mm512_castsi256_si512(low.0), high.0) })
    }

    #[inline(always)]
    fn splat_low_halves(self, words: &[u64; 2]) -> Zmm {
        // SAFETY: `self` proves AVX-512, and `words` has 16 bytes. A volatile read takes both words
        // with one instruction, where LLVM would move them over from general registers with three.
        Zmm(unsafe {
            let order = _mm512_setr_epi32(0, 0, 0, 0, 0, 0, 0, 0, 2, 2, 2, 2, 2, 2, 2, 2);
            _mm512_permutexvar_epi32(
                order,
                _mm512_castsi128_si512(words.as_ptr().cast::<Unaligned>().read_volatile().0),
            )
        })
    }
}

impl Shifts for Zmm {
    intrinsics! {
        mul: |a, b| _mm512_mullo_epi32(a, b);
        shl: |a, b| _mm512_sllv_epi32(a, b);
        shr: |a, b| _mm512_srlv_epi32(a, b);
    }
}

impl TwoKeys for Zmm {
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
