//! The last eight bytes of every header: a CRC-32 of everything else, and a tag.

use zerocopy::little_endian::U32;
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned};

use crate::simd::Crc;

#[derive(Clone, Copy, Default, PartialEq, FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
pub struct Seal {
    pub checksum: U32,
    pub tag: [u8; 4],
}

impl Seal {
    /// Bits 48 to 55 of a user address are 0, so the pointer that libbloom has there never looks like this.
    pub const TAG: [u8; 4] = *b"CRC1";
    /// Marks a file that is written live, and so has no checksum.
    pub const LIVE: [u8; 4] = *b"LIVE";

    pub fn new(Crc(checksum): Crc) -> Self {
        Self { checksum: checksum.into(), tag: Self::TAG }
    }

    /// Puts the tag first, for classic files on 32-bit platforms. When libbloom saves such a file again, its pointer
    /// covers only the first half, and must wipe out the tag. The tag is odd, and no pointer from `malloc` is.
    pub fn swapped(self) -> Self {
        Self { checksum: self.tag.into(), tag: self.checksum.into() }
    }
}
