//! Hints to the CPU and to the compiler. None changes a result.
//!
//! Each use of a compiler hint states what it buys, and `tests/instructions.rs` notices its loss. The
//! exception is the one in `array/bits.rs`: it serves AVX-512, which valgrind cannot run.

/// Starts to fetch the cache line at `address`, which need not be valid.
#[inline(always)]
pub fn prefetch(address: *const u8) {
    #[cfg(not(any(x86_vectors, arm_vectors)))]
    let _ = address;
    #[cfg(x86_vectors)]
    // SAFETY: SSE is part of x86-64, and a prefetch never faults.
    unsafe {
        use core::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(address.cast());
    }
    #[cfg(arm_vectors)]
    // SAFETY: a prefetch never faults and changes no state. Its intrinsic is not stable.
    unsafe {
        core::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
    }
}

/// Hides where a value came from, so that LLVM leaves the code around it as written.
#[inline(always)]
#[cfg(any(x86_vectors, arm_vectors))]
pub fn opaque(mut value: u64) -> u64 {
    // SAFETY: the template is empty.
    unsafe { core::arch::asm!("/* {} */", inout(reg) value, options(pure, nomem, nostack, preserves_flags)) };
    value
}

/// Only 32-bit x86 needs it elsewhere: see `Portable`'s shifts.
#[inline(always)]
#[cfg(not(any(x86_vectors, arm_vectors)))]
pub fn opaque(value: u64) -> u64 {
    if cfg!(target_arch = "x86") { core::hint::black_box(value) } else { value }
}

/// Like [`opaque`], for what a reference points to: LLVM must load that from memory.
#[inline(always)]
pub fn opaque_ref<T>(value: &T) -> &T {
    #[cfg(any(x86_vectors, arm_vectors))]
    // SAFETY: the template is empty, so the pointer is still the reference.
    let value = unsafe {
        let mut pointer = core::ptr::from_ref(value);
        core::arch::asm!("/* {} */", inout(reg) pointer, options(nostack, preserves_flags, readonly));
        &*pointer
    };
    value
}
