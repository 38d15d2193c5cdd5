//! Classic, cache-blocked and counting Bloom filters behind one type, with one law: no false negative.
//!
//! ```
//! use bloom::Filter;
//!
//! let seen = Filter::blocked(1_000_000, 0.01)?;
//! assert!(!seen.add("203.0.113.7"));
//! assert!(seen.check("203.0.113.7"));
//! # Ok::<(), bloom::Error>(())
//! ```
//!
//! Start at [`Filter`]. [`Params`] sizes one, and a [`View`] reads a stored one without a copy.
//! The `capi` feature exports the C interface, which replaces libbloom 2.0.

#[cfg(not(all(
    target_os = "linux",
    target_env = "gnu",
    target_endian = "little",
    target_pointer_width = "64",
    any(target_arch = "x86_64", target_arch = "aarch64")
)))]
compile_error!(
    "libbloom-rs supports only 64-bit little-endian Linux with glibc, on x86-64 and aarch64"
);

mod cells;
mod cpu;
mod error;
#[cfg(feature = "capi")]
mod ffi;
mod filter;
mod format;
mod hash;
mod probe;
mod sizing;

pub use cells::{ReadOnly, Writable};
pub use cpu::instruction_set;
pub use error::Error;
pub use filter::{Filter, Stats, View};
pub use hash::murmur::murmurhash2;
pub use sizing::{Kind, Params, Plan};
