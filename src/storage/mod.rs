//! Where a filter's bytes lie: in memory, in a buffer or stream, or in a file. `docs/formats.md` specifies them.
//!
//! These are all the rules for a file that is in use. Each system's `lock.rs` carries them out.
//!
//! | the file is | load | map | open live | save by a rename | save in place | seal at a close |
//! |---|---|---|---|---|---|---|
//! | open live | reads it unverified | maps it unverified | joins | EBUSY | EBUSY | does nothing |
//! | mapped and verified | reads it | maps it | EBUSY | replaces it | EBUSY | does nothing |
//! | mapped unverified | reads it | maps it | joins | replaces it | EBUSY | seals it |
//! | being saved in place | refuses it | waits | waits | waits | waits | waits |
//! | being renamed over or sealed | reads it | maps it | waits | waits | waits | waits |
//! | under a program's lock | reads it | copies it | joins if the lock is shared | saves in place | EBUSY if marked live | does nothing |
//!
//! Every change to a file changes its header first. So a read counts only if the header is the same afterwards.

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
pub use read::{read, view, view_unverified};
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
