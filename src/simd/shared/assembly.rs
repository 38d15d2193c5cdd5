//! For x86-64 and aarch64. Rust has no atomics as wide as a vector, and leaves races between atomics
//! of different sizes undefined, so these are in assembly. The loads and stores of AVX2 are too.

use core::arch::asm;
use core::mem::transmute;

#[cfg(x86_vectors)]
use crate::sys::atomic::{AtomicU8, Ordering::AcqRel};

#[cfg(arm_vectors)]
type Register = core::arch::aarch64::uint32x4_t;
#[cfg(x86_vectors)]
type Register = core::arch::x86_64::__m128i;

/// # Safety
/// `from` is valid for reads of 16 bytes.
#[inline(always)]
pub unsafe fn load(from: *const u8) -> [u32; 4] {
    let value: Register;
    // SAFETY: the instruction reads only those 16 bytes. The sizes agree, and every bit pattern is valid.
    unsafe {
        #[cfg(x86_vectors)]
        asm!("movdqu {}, [{}]", out(xmm_reg) value, in(reg) from, options(nostack, readonly, preserves_flags));
        #[cfg(arm_vectors)]
        asm!("ldr {:q}, [{}]", out(vreg) value, in(reg) from, options(nostack, readonly, preserves_flags));
        transmute(value)
    }
}

/// # Safety
/// `to` is valid for writes of 16 bytes.
#[inline(always)]
pub unsafe fn store(to: *mut u8, value: [u32; 4]) {
    // SAFETY: the instruction writes only those 16 bytes. The sizes agree, and every bit pattern is valid.
    unsafe {
        let value = transmute::<[u32; 4], Register>(value);
        #[cfg(x86_vectors)]
        asm!("movdqu [{}], {}", in(reg) to, in(xmm_reg) value, options(nostack, preserves_flags));
        #[cfg(arm_vectors)]
        asm!("str {:q}, [{}]", in(vreg) value, in(reg) to, options(nostack, preserves_flags));
    }
}

/// # Safety
/// `from` is valid for reads of 32 bytes, and `lane` is below 8.
#[inline(always)]
pub unsafe fn load_lane(from: *const u8, lane: usize) -> u32 {
    let value;
    macro_rules! load {
        ($($lane:literal)*) => {
            match lane {
                $(
                    #[cfg(x86_vectors)]
                    $lane => asm!("mov {:e}, [{} + {}]", out(reg) value, in(reg) from, const 4 * $lane, options(nostack, readonly, preserves_flags)),
                    #[cfg(arm_vectors)]
                    $lane => asm!("ldr {:w}, [{}, {}]", out(reg) value, in(reg) from, const 4 * $lane, options(nostack, readonly, preserves_flags)),
                )*
                _ => value = 0,
            }
        };
    }
    // SAFETY: the instruction reads four of those 32 bytes.
    unsafe { load!(0 1 2 3 4 5 6 7) }
    value
}

/// Loads eight bytes with acquire ordering.
///
/// # Safety
/// `from` is valid for reads of 8 bytes.
#[inline(always)]
pub unsafe fn load_acquire(from: *const u8) -> u64 {
    let value;
    // SAFETY: the instruction reads only those 8 bytes.
    unsafe {
        #[cfg(x86_vectors)]
        asm!("mov {}, [{}]", out(reg) value, in(reg) from, options(nostack, readonly, preserves_flags));
        #[cfg(arm_vectors)]
        asm!("ldr {}, [{}]", "dmb ishld", out(reg) value, in(reg) from, options(nostack, readonly, preserves_flags));
    }
    value
}

/// Compare-and-swap of `WIDTH` bytes: 2, 4 or 8. Returns whether `at` held `old`. No signal can come
/// between its two steps, and if `atomic`, no other thread; it then has acquire and release ordering.
///
/// # Safety
/// `at` is aligned and valid for writes.
#[inline(always)]
pub unsafe fn exchange<const WIDTH: usize>(at: *mut u8, old: u64, new: u64, atomic: bool) -> bool {
    let seen: u64;
    #[cfg(x86_vectors)]
    macro_rules! exchange {
        ($prefix:literal, $new:literal) => {
            asm!(concat!($prefix, "cmpxchg [{at}], ", $new), at = in(reg) at, new = in(reg) new, inout("rax") old => seen, options(nostack))
        };
    }
    #[cfg(arm_vectors)]
    macro_rules! exchange {
        ($size:literal, $register:literal) => {
            asm!(
                concat!("2: ldaxr", $size, " {seen:", $register, "}, [{at}]"),
                "cmp {seen}, {old}",
                "b.ne 3f",
                concat!("stlxr", $size, " {failed:w}, {new:", $register, "}, [{at}]"),
                "cbnz {failed:w}, 2b",
                "3:",
                at = in(reg) at, old = in(reg) old, new = in(reg) new, seen = out(reg) seen, failed = out(reg) _,
                options(nostack),
            )
        };
    }
    // SAFETY: the instructions touch only the aligned, writable cell at `at`.
    unsafe {
        #[cfg(x86_vectors)]
        match (WIDTH, atomic) {
            (2, true) => exchange!("lock ", "{new:x}"),
            (2, false) => exchange!("", "{new:x}"),
            (4, true) => exchange!("lock ", "{new:e}"),
            (4, false) => exchange!("", "{new:e}"),
            (_, true) => exchange!("lock ", "{new}"),
            (_, false) => exchange!("", "{new}"),
        }
        #[cfg(arm_vectors)]
        match (WIDTH, atomic) {
            (2, _) => exchange!("h", "w"),
            (4, _) => exchange!("", "w"),
            _ => exchange!("", "x"),
        }
    }
    seen == old
}

/// Sets bits in the byte at `start + offset`. Unless `atomic`, it may undo the write of another thread,
/// but not that of a signal handler.
///
/// # Safety
/// That byte is valid for writes.
#[cfg(x86_vectors)]
#[inline(always)]
pub unsafe fn or_byte(start: *mut u8, offset: usize, mask: u8, atomic: bool) {
    // SAFETY: the instruction touches only that byte.
    unsafe {
        if atomic {
            (*start.add(offset).cast::<AtomicU8>()).fetch_or(mask, AcqRel);
        } else {
            asm!("or [{} + {}], {}", in(reg) start, in(reg) offset, in(reg_byte) mask, options(nostack));
        }
    }
}

/// ORs or ANDs 32 bytes into memory. It may undo the write of another thread, but not that of a signal handler.
///
/// # Safety
/// `to` is valid for writes of 32 bytes.
#[cfg(x86_vectors)]
#[inline(always)]
pub unsafe fn combine_words(to: *mut u8, words: &[u64; 4], is_or: bool) {
    macro_rules! each_word {
        ($instruction:literal) => {
            asm!(
                concat!($instruction, " [{0}], {1}"),
                concat!($instruction, " [{0} + 8], {2}"),
                concat!($instruction, " [{0} + 16], {3}"),
                concat!($instruction, " [{0} + 24], {4}"),
                in(reg) to, in(reg) words[0], in(reg) words[1], in(reg) words[2], in(reg) words[3],
                options(nostack),
            )
        };
    }
    // SAFETY: the instructions touch only those 32 bytes.
    unsafe {
        if is_or {
            each_word!("or")
        } else {
            each_word!("and")
        };
    }
}

/// # Safety
/// `start` is valid for writes of `len` bytes.
#[cfg(x86_vectors)]
pub unsafe fn clear(start: *mut u8, len: usize) {
    // SAFETY: the instruction writes only those `len` bytes.
    unsafe {
        asm!("rep stosb", inout("rdi") start => _, inout("rcx") len => _, in("al") 0_u8, options(nostack, preserves_flags));
    }
}
