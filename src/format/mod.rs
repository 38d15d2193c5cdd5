//! Filters as bytes and as files. `docs/formats.md` specifies both formats.
//!
//! Both are a header that ends in an eight-byte seal, then the array. The seal holds a CRC-32 of
//! everything else.

mod classic;
pub mod native;
mod read;
mod write;

pub use read::{Source, read, read_header, verify, view};
pub use write::{Encoder, stored_len, write_to_slice};
use zerocopy::little_endian::U32;
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned};

use crate::Plan;
use crate::simd::Crc;

/// Arrays move in pieces, each checksummed while it is still in L2.
const PIECE_BYTES: usize = 256 << 10;

#[derive(Clone, Copy, Default, PartialEq, FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
struct Seal {
    checksum: U32,
    tag: [u8; 4],
}

impl Seal {
    /// Bits 48 to 55 of a user address are 0, so the pointer that libbloom has there never looks like this.
    const TAG: [u8; 4] = *b"CRC1";

    fn new(Crc(checksum): Crc) -> Self {
        Self { checksum: checksum.into(), tag: Self::TAG }
    }
}

/// The bytes in front of the array, in either format.
#[derive(Clone, Copy)]
pub enum Header {
    Classic(classic::Header),
    Native(native::Header),
}

impl Header {
    fn of(plan: &Plan) -> Self {
        if plan.is_native() { Self::Native(native::Header::of(plan)) } else { Self::Classic(classic::Header::of(plan)) }
    }

    pub fn bytes(&self) -> &[u8] {
        match self {
            Self::Classic(header) => header.as_bytes(),
            Self::Native(header) => header.as_bytes(),
        }
    }

    fn seal(&self) -> Seal {
        let (Self::Classic(classic::Header { seal, .. }) | Self::Native(native::Header { seal, .. })) = self;
        *seal
    }

    fn set_seal(&mut self, checksum: Crc) {
        let (Self::Classic(classic::Header { seal, .. }) | Self::Native(native::Header { seal, .. })) = self;
        *seal = Seal::new(checksum);
    }

    /// A checksum that has taken in the header, and awaits the array. `None` for a file from
    /// libbloom itself, which has a pointer in place of the seal.
    pub fn expected_checksum(&self) -> Option<Crc> {
        (matches!(self, Self::Native(_)) || self.seal().tag == Seal::TAG).then(|| self.start_checksum())
    }

    fn start_checksum(&self) -> Crc {
        Crc::of(self.bytes().split_last_chunk::<{ size_of::<Seal>() }>().map_or(&[], |(fields, _)| fields))
    }
}
