//! Key hashes. Stored filters depend on every bit of them, so they never change.

pub mod fold;
pub mod murmur;
pub mod murmur_lanes;
pub mod murmur_pair;
