//! Several kinds of Bloom filter behind one type, with one law: no false negative.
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
//! Start at [`Filter`]. [`Key`] says which bytes a key has, [`Params`] sizes one, and a [`View`] reads a stored one without a copy.
//!
//! The default feature `std` adds the methods that take paths, readers and writers. The feature
//! `serde` stores a filter as the bytes of its file, and `capi` exports the C interface, which replaces libbloom 2.0.

#![no_std]
#![cfg_attr(
    not(all(feature = "std", hosted, any(x86_vectors, arm_vectors))),
    allow(dead_code, unused_imports, reason = "the fullest build finds what is really unused")
)]

#[cfg(any(feature = "std", test))]
extern crate std;

mod array;
mod batch;
mod error;
#[cfg(feature = "capi")]
mod ffi;
mod filter;
mod hash;
mod key;
mod kind;
mod plan;
mod simd;
mod storage;
mod sys;

pub use array::{ReadOnly, Writable};
pub use batch::Column;
pub use error::Error;
pub use filter::{Filter, OwnedFilter, Params, Stats, View};
pub use key::{ByAsRef, ByRef, ByValue, Fields, Key};
pub use kind::classic::murmurhash2;
pub use plan::{Kind, Plan};
pub use simd::instruction_set;

/// Runs the Rust snippets of the manual as tests.
#[cfg(doctest)]
#[doc = concat!(include_str!("../README.md"), include_str!("../docs/storage.md"), include_str!("../docs/rust.md"))]
struct Manual;
