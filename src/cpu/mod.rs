//! Picks an instruction set at run time, and compiles one function body for each of them.

#![allow(unsafe_code)]

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod crc;
mod dispatch;
mod hints;
mod lanes;
#[cfg(target_arch = "aarch64")]
mod neon;
mod pair;
mod portable;

use std::ffi::CStr;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

pub use crc::Crc;
pub(crate) use dispatch::dispatch;
pub use hints::{barrier, opaque, opaque_ref, prefetch, unlikely};
pub use lanes::{Isa, LANES_BYTES, Lanes, Shifts};
#[cfg(target_arch = "aarch64")]
pub use neon::Neon;
pub use pair::Pair;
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
const NAMES: &[(u8, &str)] = &[(level::PORTABLE, "portable"), (level::VECTOR, "avx2"), (level::WIDE, "avx512")];
#[cfg(target_arch = "aarch64")]
const NAMES: &[(u8, &str)] = &[(level::PORTABLE, "portable"), (level::VECTOR, "neon")];

static LEVEL: AtomicU8 = AtomicU8::new(level::UNKNOWN);

/// The level in use; `UNKNOWN` until [`choose_level`] has run.
#[inline(always)]
pub fn current_level() -> u8 {
    // A build for a known CPU needs no choice, and so its kernels inline into the caller.
    macro_rules! built_with {
        ($($feature:literal),*) => { cfg!(all($(target_feature = $feature),*)) };
    }
    if !built_with!("avx2", "bmi1", "bmi2", "fma", "popcnt", "cmpxchg16b") {
        LEVEL.load(Relaxed)
    } else if built_with!("avx512vl", "avx512bw", "avx512dq", "avx512vpopcntdq") {
        level::WIDE
    } else {
        level::VECTOR
    }
}

/// Takes the best level that the CPU has, or the lower one that `BLOOM_ISA` names.
#[cold]
pub fn choose_level() {
    // SAFETY: getenv returns NULL or a C string. Unlike `std::env`, it does not allocate.
    let wanted = unsafe { libc::getenv(c"BLOOM_ISA".as_ptr()).as_ref().map(|value| CStr::from_ptr(value)) };
    let limit = wanted.and_then(|wanted| NAMES.iter().find(|(_, name)| name.as_bytes() == wanted.to_bytes()));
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
