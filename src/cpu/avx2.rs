//! Lanes in one 256-bit register.

use std::arch::x86_64::*;
use std::mem::transmute;

use super::lanes::{Isa, Lanes, Shifts, read_shared};
use super::pair::pairs_of_halves;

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
    pairs_of_halves!();
    const HAS_WIDE_DOUBLES: bool = true;

    #[inline(always)]
    fn lanes(self, values: [u32; 8]) -> Vector {
        // SAFETY: same size, and every bit pattern is valid.
        Vector(unsafe { transmute::<[u32; 8], __m256i>(values) })
    }

    #[inline(always)]
    fn collect_bytes(self, count: usize, byte: impl Fn(usize) -> u8) -> Vector {
        // SAFETY: `self` proves AVX2.
        unsafe {
            let mut bytes = _mm_set1_epi8(-1);
            macro_rules! insert {
                ($($lane:literal)*) => {'lanes: {$(
                    bytes = _mm_insert_epi8::<$lane>(bytes, byte($lane).into());
                    if count == $lane + 1 {
                        break 'lanes;
                    }
                )*}};
            }
            insert!(0 1 2 3 4 5 6 7);
            Vector(_mm256_cvtepu8_epi32(bytes))
        }
    }

    #[inline(always)]
    unsafe fn load(self, from: *const u8) -> Vector {
        // SAFETY: the caller vouches for 32 bytes.
        Vector(unsafe { read_shared(from) })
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
        sub: |a, b| _mm256_sub_epi32(a, b);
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

    #[inline(always)]
    unsafe fn store(self, to: *mut u8) {
        // SAFETY: the caller vouches for 32 aligned bytes.
        unsafe { to.cast::<__m256i>().write_volatile(self.0) }
    }

    #[inline(always)]
    unsafe fn exchange(self, new: Self, at: *mut u8, piece: usize) -> bool {
        // SAFETY: the sizes agree, `self` proves CMPXCHG16B, and the caller vouches for the rest.
        unsafe {
            let [old, new] = transmute::<[__m256i; 2], [[u128; 2]; 2]>([self.0, new.0]);
            let (old, new) = (old[piece % 2], new[piece % 2]);
            old == new || compare_exchange(at.cast::<u128>().add(piece), old, new)
        }
    }
}

/// Returns whether `at` held `old`. The intrinsic for this needs libatomic wherever it is not
/// inlined, as in a debug build.
///
/// # Safety
/// The CPU has CMPXCHG16B, and `at` is aligned and valid for writes.
#[inline(always)]
unsafe fn compare_exchange(at: *mut u128, old: u128, new: u128) -> bool {
    let exchanged: u8;
    // SAFETY: the caller's promise. The compiler reserves rbx, so it is swapped out and back, and
    // the other operands have fixed registers.
    unsafe {
        std::arch::asm!(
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
