//! Lanes in one 256-bit register.

use core::arch::asm;
use core::arch::x86_64::*;
use core::mem::transmute;

use super::two_keys::two_keys_in_halves;
use super::{Isa, Lanes, Shifts, level};

#[derive(Clone, Copy)]
pub struct Avx2(());

impl Avx2 {
    #[target_feature(enable = "avx2,cmpxchg16b")]
    #[inline]
    pub fn new() -> Self {
        Self(())
    }
}

/// Only an [`Avx2`] makes one, so it too proves that the CPU has the instructions.
#[derive(Clone, Copy)]
pub struct Vector(pub(super) __m256i);

impl Isa for Avx2 {
    type Lanes = Vector;
    two_keys_in_halves!();

    #[inline(always)]
    fn level(self) -> u8 {
        level::VECTOR
    }

    #[inline(always)]
    fn equal_cells<const WIDTH: usize>(self, Vector(a): Vector, Vector(b): Vector) -> Vector {
        // SAFETY: `self` proves AVX2.
        Vector(unsafe {
            match WIDTH {
                1 => _mm256_cmpeq_epi8(a, b),
                2 => _mm256_cmpeq_epi16(a, b),
                4 => _mm256_cmpeq_epi32(a, b),
                _ => _mm256_cmpeq_epi64(a, b),
            }
        })
    }

    #[inline(always)]
    fn lanes(self, values: [u32; 8]) -> Vector {
        // SAFETY: same size, and every bit pattern is valid.
        Vector(unsafe { transmute::<[u32; 8], __m256i>(values) })
    }

    #[inline(always)]
    unsafe fn load(self, from: *const u8) -> Vector {
        // SAFETY: `self` proves AVX, and the caller vouches for 32 bytes.
        Vector(unsafe { load::<0>(from) })
    }

    #[inline(always)]
    unsafe fn load_two(self, from: *const u8) -> [Vector; 2] {
        // SAFETY: as for `load`.
        unsafe { [Vector(load::<0>(from)), Vector(load::<32>(from))] }
    }

    #[inline(always)]
    unsafe fn store(self, to: *mut u8, lanes: Vector) {
        // SAFETY: `self` proves AVX, and the caller vouches for 32 bytes.
        unsafe { store(to, lanes.0) }
    }
}

macro_rules! intrinsics {
    ($($name:ident: |$a:ident, $b:ident| $result:expr;)*) => {$(
        #[inline(always)]
        fn $name(self, other: Self) -> Self {
            let ($a, $b) = (self.0, other.0);
            // SAFETY: `self` proves that the CPU has the instruction.
            Self(unsafe { $result })
        }
    )*};
}
pub(super) use intrinsics;

impl Shifts for Vector {
    intrinsics! {
        mul: |a, b| _mm256_mullo_epi32(a, b);
        shl: |a, b| _mm256_sllv_epi32(a, b);
        shr: |a, b| _mm256_srlv_epi32(a, b);
    }
}

impl Lanes for Vector {
    // A locked instruction costs about 20 cycles on Zen 5, whether it moves 8 bytes or 16.
    const PIECES: usize = 2;

    intrinsics! {
        and: |a, b| _mm256_and_si256(a, b);
        or: |a, b| _mm256_or_si256(a, b);
        without: |a, b| _mm256_andnot_si256(b, a);
        add: |a, b| _mm256_add_epi32(a, b);
        xor: |a, b| _mm256_xor_si256(a, b);
        eq: |a, b| _mm256_cmpeq_epi32(a, b);
    }

    #[inline(always)]
    fn to_array(self) -> [u32; 8] {
        // SAFETY: same size, and every bit pattern is valid.
        unsafe { transmute(self.0) }
    }

    #[inline(always)]
    fn is_zero(self) -> bool {
        // SAFETY: `self` proves AVX2.
        unsafe { _mm256_testz_si256(self.0, self.0) != 0 }
    }

    /// Saturating packs leave each vector one lane, which is 0 only if the vector was.
    #[inline(always)]
    fn which_are_zero([a, b, c, d, e, f, g, h]: [Self; 8]) -> u8 {
        // SAFETY: the vectors prove AVX2.
        unsafe {
            let first = _mm256_packs_epi16(_mm256_packs_epi32(a.0, b.0), _mm256_packs_epi32(c.0, d.0));
            let second = _mm256_packs_epi16(_mm256_packs_epi32(e.0, f.0), _mm256_packs_epi32(g.0, h.0));
            let lanes = _mm256_or_si256(
                _mm256_blend_epi32::<0xf0>(first, second),
                _mm256_permute2x128_si256::<0x21>(first, second),
            );
            _mm256_movemask_ps(_mm256_castsi256_ps(_mm256_cmpeq_epi32(lanes, _mm256_setzero_si256()))) as u8
        }
    }

    #[inline(always)]
    fn differs(self, other: Self, piece: usize) -> bool {
        (self.eq(other).byte_signs() >> (piece % 2 * 16)) as u16 != u16::MAX
    }

    #[inline(always)]
    fn byte_signs(self) -> u32 {
        // SAFETY: `self` proves AVX2.
        unsafe { _mm256_movemask_epi8(self.0) as u32 }
    }

    #[inline(always)]
    unsafe fn exchange(self, new: Self, at: *mut u8, piece: usize) -> bool {
        // SAFETY: the sizes agree, `self` proves CMPXCHG16B, and the caller vouches for the rest.
        unsafe {
            let [old, new] = transmute::<[__m256i; 2], [[u128; 2]; 2]>([self.0, new.0]);
            let (old, new) = (old[piece % 2], new[piece % 2]);
            compare_exchange(at.cast::<u128>().add(piece % 2), old, new)
        }
    }
}

/// # Safety
/// As for [`Isa::load`], at `from + OFFSET`.
#[target_feature(enable = "avx")]
#[inline]
unsafe fn load<const OFFSET: usize>(from: *const u8) -> __m256i {
    let value;
    // SAFETY: the instruction reads only the 32 bytes that the caller vouches for.
    unsafe {
        asm!("vmovdqu {}, [{} + {}]", out(ymm_reg) value, in(reg) from, const OFFSET, options(nostack, readonly, preserves_flags))
    };
    value
}

/// # Safety
/// As for [`Isa::store`].
#[target_feature(enable = "avx")]
#[inline]
unsafe fn store(to: *mut u8, value: __m256i) {
    // SAFETY: the instruction writes only the 32 bytes that the caller vouches for.
    unsafe { asm!("vmovdqu [{}], {}", in(reg) to, in(ymm_reg) value, options(nostack, preserves_flags)) }
}

/// Returns whether `at` held `old`. The intrinsic for this needs libatomic wherever it is not
/// inlined, as in a debug build.
///
/// # Safety
/// The CPU has CMPXCHG16B, and `at` is aligned and valid for writes.
#[inline(always)]
unsafe fn compare_exchange(at: *mut u128, old: u128, new: u128) -> bool {
    let exchanged: u8;
    // SAFETY: the caller vouches for the instruction and its 16 bytes. The compiler reserves rbx, so it is
    // swapped out and back, and the other operands have fixed registers.
    unsafe {
        asm!(
            "xchg rsi, rbx",
            "lock cmpxchg16b [rdi]",
            "mov rbx, rsi",
            "sete cl",
            in("rdi") at,
            inout("rax") old as u64 => _,
            inout("rdx") (old >> 64) as u64 => _,
            inout("rsi") new as u64 => _,
            in("rcx") (new >> 64) as u64,
            lateout("cl") exchanged,
            options(nostack),
        );
    }
    exchanged != 0
}
