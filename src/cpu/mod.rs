//! Picks an instruction set at run time, and compiles one function body for each of them.

#![allow(unsafe_code)]

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod dispatch;
mod lanes;
#[cfg(target_arch = "aarch64")]
mod neon;
mod portable;

use std::ffi::CStr;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

pub(crate) use dispatch::dispatch;
pub use lanes::{Isa, LANES_BYTES, Lanes, Pair, Shifts};
#[cfg(target_arch = "aarch64")]
pub use neon::Neon;
pub use portable::Portable;
#[cfg(target_arch = "x86_64")]
pub use {avx2::Avx2, avx512::Avx512};

/// Each level needs all that the ones below it need.
pub mod level {
    pub const UNKNOWN: u8 = 0;
    pub const PORTABLE: u8 = 1;
    /// AVX2 or NEON.
    pub const VECTOR: u8 = 2;
    /// AVX-512.
    pub const WIDE: u8 = 3;
}

#[cfg(target_arch = "x86_64")]
const NAMES: &[(u8, &str)] =
    &[(level::PORTABLE, "portable"), (level::VECTOR, "avx2"), (level::WIDE, "avx512")];
#[cfg(target_arch = "aarch64")]
const NAMES: &[(u8, &str)] = &[(level::PORTABLE, "portable"), (level::VECTOR, "neon")];

static LEVEL: AtomicU8 = AtomicU8::new(level::UNKNOWN);

/// The level in use; `UNKNOWN` until [`choose_level`] has run.
#[inline(always)]
pub fn current_level() -> u8 {
    // A build for a known CPU needs no choice, and so its kernels inline into the caller.
    if cfg!(all(
        target_feature = "avx512vpopcntdq",
        target_feature = "avx512vl",
        target_feature = "avx512bw",
        target_feature = "avx512dq",
        target_feature = "bmi1",
        target_feature = "bmi2",
        target_feature = "fma",
        target_feature = "cmpxchg16b"
    )) {
        level::WIDE
    } else if cfg!(all(
        target_feature = "avx2",
        target_feature = "bmi1",
        target_feature = "bmi2",
        target_feature = "fma",
        target_feature = "cmpxchg16b"
    )) {
        level::VECTOR
    } else {
        LEVEL.load(Relaxed)
    }
}

/// Takes the best level that the CPU has, or the lower one that `BLOOM_ISA` names.
#[cold]
pub fn choose_level() {
    // SAFETY: getenv returns NULL or a C string. Unlike `std::env`, it does not allocate.
    let wanted =
        unsafe { libc::getenv(c"BLOOM_ISA".as_ptr()).as_ref().map(|value| CStr::from_ptr(value)) };
    let limit = wanted
        .and_then(|wanted| NAMES.iter().find(|(_, name)| name.as_bytes() == wanted.to_bytes()));
    LEVEL.store(supported_level().min(limit.map_or(level::WIDE, |&(level, _)| level)), Relaxed);
}

#[cfg(target_arch = "x86_64")]
fn supported_level() -> u8 {
    macro_rules! has {
        ($($feature:tt),*) => { $(std::is_x86_feature_detected!($feature))&&* };
    }
    if !has!("avx2", "bmi1", "bmi2", "fma", "popcnt", "cmpxchg16b") {
        level::PORTABLE
    } else if !has!("avx512vl", "avx512bw", "avx512dq", "avx512vpopcntdq") {
        // Asking for VPOPCNTDQ also leaves out Skylake, which lowers its clock for 512-bit code.
        level::VECTOR
    } else {
        level::WIDE
    }
}

#[cfg(target_arch = "aarch64")]
fn supported_level() -> u8 {
    level::VECTOR
}

/// The instruction set in use: `"avx512"`, `"avx2"`, `"neon"` or `"portable"`.
///
/// All of them set the same bits. The environment variable `BLOOM_ISA` can name a lower one.
pub fn instruction_set() -> &'static str {
    if current_level() == level::UNKNOWN {
        choose_level();
    }
    NAMES.iter().find(|&&(level, _)| level == current_level()).map_or("portable", |&(_, name)| name)
}

/// Starts to fetch the cache line at `address`, which need not be valid.
#[inline(always)]
pub fn prefetch(address: *const u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: SSE is part of x86-64, and a prefetch never faults.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(address.cast());
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: a prefetch never faults and changes no state. Its intrinsic is not stable.
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
    }
}

/// Hides where a value came from, at no cost. Without it LLVM turns one running sum into one for
/// each step of an unrolled loop, and runs out of registers.
#[inline(always)]
pub fn opaque(mut value: u64) -> u64 {
    // SAFETY: the template is empty.
    unsafe {
        std::arch::asm!("/* {} */", inout(reg) value, options(pure, nomem, nostack, preserves_flags))
    };
    value
}

/// Marks a path as rare, so that the common one runs straight through.
#[cold]
#[inline]
pub fn unlikely() {}

/// Like [`opaque`], for what a reference points to: LLVM must load that from memory.
#[inline(always)]
pub fn opaque_ref<T>(value: &T) -> &T {
    let mut pointer = std::ptr::from_ref(value);
    // SAFETY: the template is empty, so the pointer is still the reference.
    unsafe {
        std::arch::asm!("/* {} */", inout(reg) pointer, options(nostack, preserves_flags, readonly));
        &*pointer
    }
}
