//! Loads and stores of several bytes at once, in memory that other threads use at the same time.
//! Each means a relaxed atomic access to each of its bytes.

#[cfg(any(x86_vectors, arm_vectors))]
mod assembly;
#[cfg(not(any(x86_vectors, arm_vectors)))]
mod atomics;
#[cfg(not(x86_vectors))]
mod plain;

#[cfg(any(x86_vectors, arm_vectors))]
pub use assembly::*;
#[cfg(not(any(x86_vectors, arm_vectors)))]
pub use atomics::*;
#[cfg(not(x86_vectors))]
pub use plain::*;

/// Whether `or_byte` and `combine_words` read, change and write memory in one instruction, which no signal can split.
pub const OR_IS_ONE_INSTRUCTION: bool = cfg!(x86_vectors);
