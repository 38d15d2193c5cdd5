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

/// Runs the Rust snippets of the manual as tests.
#[cfg(doctest)]
#[doc = concat!(include_str!("../README.md"), include_str!("../docs/guide.md"))]
struct Manual;
