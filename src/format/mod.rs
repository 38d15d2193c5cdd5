//! Filters as bytes and as files. `docs/formats.md` specifies both formats.
//!
//! Both are a header that ends in an eight-byte seal, then the array. The seal holds a CRC-32 of
//! everything else.

mod classic;
mod file;
pub mod native;
mod read;
mod save;
mod target;
mod write;

pub use file::{FileSource, map};
pub use read::{Source, read, view};
pub use save::save;
pub use write::{scratch_for, stored_len, write_to_slice, write_to_stream};

use crate::cpu::Crc;
use crate::sizing::{Kind, Plan};

/// Arrays move in pieces, each checksummed while it is still in L2.
const PIECE_BYTES: usize = 256 << 10;
const SEAL_BYTES: usize = 8;
/// The upper half of a seal. Bits 48 to 55 of a user address are 0, so libbloom's pointer never has it.
const SEAL_TAG: [u8; 4] = *b"CRC1";

type Seal = [u8; SEAL_BYTES];

fn seal(Crc(checksum): Crc) -> Seal {
    (u64::from(u32::from_le_bytes(SEAL_TAG)) << 32 | u64::from(checksum)).to_le_bytes()
}

/// The bytes in front of the array, in either format.
#[derive(Clone, Copy)]
enum Header {
    Classic([u8; classic::HEADER_BYTES]),
    Native([u8; native::HEADER_BYTES]),
}

impl Header {
    fn of(plan: &Plan) -> Self {
        match plan.kind {
            Kind::Classic => Self::Classic(classic::encode(plan)),
            Kind::Blocked | Kind::Counting => Self::Native(native::encode(plan)),
        }
    }

    fn bytes(&self) -> &[u8] {
        match self {
            Self::Classic(bytes) => bytes,
            Self::Native(bytes) => bytes,
        }
    }

    fn seal(&self) -> Seal {
        self.bytes().last_chunk().copied().unwrap_or_default()
    }

    fn sealed(mut self, checksum: Crc) -> Self {
        match &mut self {
            Self::Classic(bytes) => put(bytes, classic::HEADER_BYTES - SEAL_BYTES, seal(checksum)),
            Self::Native(bytes) => put(bytes, native::HEADER_BYTES - SEAL_BYTES, seal(checksum)),
        }
        self
    }

    /// Files from libbloom itself have a pointer in place of the seal.
    fn has_checksum(&self) -> bool {
        matches!(self, Self::Native(_)) || self.seal().ends_with(&SEAL_TAG)
    }

    /// A checksum that has taken in the header, and awaits the array.
    fn start_checksum(&self) -> Crc {
        Crc::of(self.bytes().split_last_chunk::<SEAL_BYTES>().map_or(&[], |(fields, _)| fields))
    }
}

/// The field at `offset`, or zeros if the header ends before it does.
#[inline(always)]
fn get<const N: usize>(header: &[u8], offset: usize) -> [u8; N] {
    header.get(offset..).and_then(<[u8]>::first_chunk).copied().unwrap_or([0; N])
}

#[inline(always)]
fn put<const N: usize>(header: &mut [u8], offset: usize, value: [u8; N]) {
    if let Some(field) = header.get_mut(offset..).and_then(<[u8]>::first_chunk_mut) {
        *field = value;
    }
}
