//! Vectors for each instruction set, and the choice among the sets at run time.

#![allow(unsafe_code)]

#[cfg(x86_vectors)]
mod avx2;
#[cfg(x86_vectors)]
mod avx512;
mod crc;
mod dispatch;
mod hints;
mod lanes;
#[cfg(arm_vectors)]
mod neon;
mod portable;
pub mod shared;
mod two_keys;

use crate::sys::atomic::{AtomicU8, Ordering::Relaxed};

pub use crc::Crc;
pub(crate) use dispatch::{dispatch, vector_dispatch};
pub use hints::{opaque, opaque_ref, prefetch};
pub use lanes::{Isa, Lanes, Shifts, VECTOR_BYTES, set_bits};
#[cfg(arm_vectors)]
pub use neon::Neon;
pub use portable::Portable;
pub use two_keys::TwoKeys;
#[cfg(x86_vectors)]
pub use {avx2::Avx2, avx512::Avx512};

/// Each level needs all that the ones below it need.
pub mod level {
    pub const UNKNOWN: u8 = 0;
    pub const PORTABLE: u8 = 1;
    /// AVX2 or NEON.
    pub const VECTOR: u8 = 2;
    pub const AVX512: u8 = 3;
}

/// The one table of CPU features. It calls `$then!` with those of a level, and then the other tokens.
/// Asking for VPOPCNTDQ leaves out Skylake, which lowers its clock for 512-bit code.
#[cfg(x86_vectors)]
macro_rules! with_features {
    (VECTOR $(+ $more:tt)*, $($then:ident)::+! $($rest:tt)*) => {
        $($then)::+! { ["avx2", "bmi1", "bmi2", "popcnt", "cmpxchg16b", "pclmulqdq" $(, $more)*] $($rest)* }
    };
    (AVX512, $($rest:tt)*) => {
        $crate::simd::with_features! { VECTOR + "avx512f" + "avx512vl" + "avx512bw" + "avx512dq" + "avx512vpopcntdq", $($rest)* }
    };
}
#[cfg(x86_vectors)]
pub(crate) use {dispatch::enable, with_features};

/// The names of the levels from `PORTABLE` up.
const NAMES: [&str; 3] = ["portable", if cfg!(arm_vectors) { "neon" } else { "avx2" }, "avx512"];

static LEVEL: AtomicU8 = AtomicU8::new(level::UNKNOWN);

#[cfg(x86_vectors)]
macro_rules! built_with {
    ([$($feature:tt),*]) => { cfg!(all($(target_feature = $feature),*)) };
}

/// The vectors that the whole program is compiled for, if there are such. Code on them inlines anywhere.
#[inline(always)]
pub fn built_for() -> Option<impl Isa> {
    #[cfg(x86_vectors)]
    // SAFETY: the program runs only on a CPU with these features.
    return with_features!(VECTOR, built_with!).then(|| unsafe { Avx2::new() });
    #[cfg(arm_vectors)]
    return Some(Neon);
    #[cfg(not(any(x86_vectors, arm_vectors)))]
    None::<Portable>
}

/// The level in use; `UNKNOWN` until [`choose_level`] has run.
#[inline(always)]
pub fn current_level() -> u8 {
    // A build for a known CPU needs no choice.
    #[cfg(x86_vectors)]
    if with_features!(VECTOR, built_with!) {
        return if with_features!(AVX512, built_with!) { level::AVX512 } else { level::VECTOR };
    }
    LEVEL.load(Relaxed)
}

/// Takes the best level that the CPU has, or the lower one that `BLOOM_ISA` names.
#[cold]
pub fn choose_level() {
    let wanted =
        (level::PORTABLE..=level::AVX512).zip(NAMES).find(|(_, name)| crate::sys::setting_is(c"BLOOM_ISA", name));
    LEVEL.store(supported_level().min(wanted.map_or(level::AVX512, |(level, _)| level)), Relaxed);
}

#[cfg(x86_vectors)]
fn supported_level() -> u8 {
    macro_rules! detect {
        ([$($feature:tt),*]) => {{
            cpufeatures::new!(features, $($feature),*);
            features::get()
        }};
    }
    match (with_features!(VECTOR, detect!), with_features!(AVX512, detect!)) {
        (false, _) => level::PORTABLE,
        (true, false) => level::VECTOR,
        (true, true) => level::AVX512,
    }
}

#[cfg(not(x86_vectors))]
fn supported_level() -> u8 {
    if cfg!(arm_vectors) { level::VECTOR } else { level::PORTABLE }
}

dispatch! {
    /// The instruction set in use: `"avx512"`, `"avx2"`, `"neon"` or `"portable"`.
    ///
    /// All of them set the same bits. The environment variable `BLOOM_ISA` can name a lower one.
    pub fn instruction_set(isa <= AVX512,) -> &'static str {
        NAMES[usize::from(isa.level() - level::PORTABLE)]
    }
}

dispatch! {
    pub fn has_vectors(isa <= VECTOR,) -> bool {
        !isa.is_portable()
    }
}
