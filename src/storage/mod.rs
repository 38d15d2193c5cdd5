//! Where a filter's bytes lie: in memory, in a buffer or stream, or in a file. `docs/formats.md` specifies them.

#![allow(unsafe_code)]

mod classic;
mod header;
#[cfg(hosted)]
mod live;
#[cfg(hosted)]
mod load;
mod memory;
pub mod native;
mod read;
#[cfg(hosted)]
mod save;
mod seal;
#[cfg(feature = "std")]
mod stream;
mod write;

pub use header::Header;
pub use memory::{attach, copy, create, create_in};
pub use read::{read, view};
#[cfg(feature = "std")]
pub use stream::Stream;
pub use write::{Encoder, stored_len, write_to_slice};
#[cfg(hosted)]
pub use {
    live::open,
    load::{load, map},
    save::save,
};

/// A filter that was made or read: its plan and its array.
pub type Stored<'a, A> = (crate::Plan, crate::array::Memory<'a, A>);

/// Arrays move in pieces, each checksummed while it is still in L2.
const PIECE_BYTES: usize = 256 << 10;
