//! AVX2's lanes, and two sets of them in one 512-bit register.

use core::arch::asm;
use core::arch::x86_64::*;

use super::avx2::{Avx2, Vector, intrinsics};
use super::{Isa, Shifts, TwoKeys, level};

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
pub struct Zmm(__m512i);

impl Isa for Avx512 {
    type Lanes = Vector;
    type TwoKeys = Zmm;

    #[inline(always)]
    fn level(self) -> u8 {
        level::AVX512
    }

    #[inline(always)]
    fn equal_cells<const WIDTH: usize>(self, a: Vector, b: Vector) -> Vector {
        self.0.equal_cells::<WIDTH>(a, b)
    }

    /// ```text
    /// remainder = x - floor(x * inverse) * m, in doubles, where inverse = (1 + 2^-50) / m
    /// ```
    ///
    /// A double holds `x` exactly. Only `inverse` and the product are rounded, each by less than 2^-52 of itself
    /// in any rounding mode. So the product is `x / m * (1 + e)`, with `e` between 2^-51 and 2^-49. Its floor is
    /// that of `x / m`, which is at least `1 / m` below the next whole number: the excess is below `2^-9 / m`.
    #[inline(always)]
    fn remainders(self, first: u64, step: u32, len: usize, last: u32) -> Vector {
        static MULTIPLES: [f64; 16] = [0., 0., 0., 0., 0., 0., 0., 0., 0., 1., 2., 3., 4., 5., 6., 7.];
        // SAFETY: `self` proves AVX-512, and the eight multiples lie in their table.
        unsafe {
            let (multiples, m) = (_mm512_loadu_pd(MULTIPLES.as_ptr().add(len.min(8))), (i64::from(last) + 1) as f64);
            let x = _mm512_fmadd_pd(multiples, _mm512_set1_pd(step.into()), _mm512_set1_pd(first as i64 as f64));
            let products = _mm512_mul_pd(x, _mm512_set1_pd((1.0 + 4.0 * f64::EPSILON) / m));
            // Adding 2^52 to a smaller whole number leaves that number in the low bits of the double.
            let shifted = _mm512_add_pd(x, _mm512_set1_pd((1_u64 << 52) as f64));
            let remainders =
                _mm512_fnmadd_pd(_mm512_roundscale_pd::<_MM_FROUND_FLOOR>(products), _mm512_set1_pd(m), shifted);
            Vector(_mm256_min_epu32(
                _mm512_cvtepi64_epi32(_mm512_castpd_si512(remainders)),
                _mm256_set1_epi32(last as i32),
            ))
        }
    }

    #[inline(always)]
    fn lanes(self, values: [u32; 8]) -> Vector {
        self.0.lanes(values)
    }

    /// Loads the bytes one by one. The CPU's own gather is slower, and would read past the array's end.
    #[inline(always)]
    unsafe fn gather_bytes(self, start: *mut u8, offsets: &[u32; 8], len: usize) -> Vector {
        // SAFETY: `self` proves AVX2, and each instruction reads one byte that the caller vouches for.
        unsafe {
            let mut bytes = _mm_set1_epi8(-1);
            macro_rules! insert {
                ($($lane:literal)*) => {$(asm!(
                    "vpinsrb {0}, {0}, byte ptr [{1} + {2}], {3}",
                    inout(xmm_reg) bytes, in(reg) start, in(reg) offsets[$lane] as usize, const $lane,
                    options(nostack, readonly, preserves_flags),
                );)*};
            }
            if len > 4 {
                insert!(0 1 2 3);
            }
            insert!(4 5 6 7);
            Vector(_mm256_cvtepu8_epi32(bytes))
        }
    }

    #[inline(always)]
    unsafe fn load(self, from: *const u8) -> Vector {
        // SAFETY: AVX2's method has the same requirements as this one.
        unsafe { self.0.load(from) }
    }

    #[inline(always)]
    unsafe fn store(self, to: *mut u8, lanes: Vector) {
        // SAFETY: AVX2's method has the same requirements as this one.
        unsafe { self.0.store(to, lanes) }
    }

    #[inline(always)]
    fn join(self, low: Vector, high: Vector) -> Zmm {
        // SAFETY: `self` proves AVX-512.
        Zmm(unsafe { _mm512_inserti64x4::<1>(_mm512_castsi256_si512(low.0), high.0) })
    }

    #[inline(always)]
    fn splat_low_halves(self, words: &[u64; 2]) -> Zmm {
        // SAFETY: `self` proves AVX-512, and `words` has 16 bytes.
        Zmm(unsafe {
            let order = _mm512_setr_epi32(0, 0, 0, 0, 0, 0, 0, 0, 2, 2, 2, 2, 2, 2, 2, 2);
            _mm512_permutexvar_epi32(order, _mm512_castsi128_si512(_mm_loadu_si128(words.as_ptr().cast())))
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
    intrinsics! {
        without: |a, b| _mm512_andnot_si512(b, a);
    }

    /// Saturating packs leave each half two lanes, which are 0 only if the half was.
    #[inline(always)]
    fn zero_halves([a, b, c, d]: [Self; 4]) -> u8 {
        // SAFETY: the vectors prove AVX-512.
        unsafe {
            let packed = _mm512_packs_epi16(_mm512_packs_epi32(a.0, b.0), _mm512_packs_epi32(c.0, d.0));
            let order = _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
            let words = _mm512_permutexvar_epi32(order, packed);
            _mm512_testn_epi64_mask(words, words)
        }
    }
}
