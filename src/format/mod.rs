//! Filters as bytes and as files. `docs/formats.md` specifies both formats.
//!
//! Both are a header that ends in an eight-byte seal, then the array. The seal holds a CRC-32 of
//! everything else.

mod classic;
pub mod native;
mod read;
mod write;

pub use read::{Source, check_form, read, read_array, read_header, verify, verify_array, view};
pub use write::{Encoder, stored_len, write_to_slice};
use zerocopy::little_endian::U32;
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned};

use crate::array::{Heap, Memory, Writable};
use crate::kind::{Layout, with_layout};
use crate::plan::Version;
use crate::simd::Crc;
use crate::{Error, Plan};

/// Arrays move in pieces, each checksummed while it is still in L2.
const PIECE_BYTES: usize = 256 << 10;
/// In place of the tag of the seal, it marks a file that is written live, and so has no checksum.
const LIVE_TAG: [u8; 4] = *b"LIVE";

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

    /// With the tag first. A 32-bit libbloom that saves our file again puts its pointer over the
    /// first half only, and that must wipe out the tag. The tag is odd, as no pointer from `malloc` is.
    fn swapped(self) -> Self {
        Self { checksum: self.tag.into(), tag: self.checksum.into() }
    }
}

/// The bytes in front of the array, in any format.
#[derive(Clone, Copy)]
pub struct Header {
    buffer: [u8; size_of::<native::Header>()],
    len: usize,
}

impl Header {
    /// Its seal is blank.
    #[inline(never)]
    pub fn of(plan: &Plan) -> Self {
        let mut header = Self { buffer: [0; _], len: header_len(plan) };
        let mut put = |front: &[u8]| header.buffer.iter_mut().zip(front).for_each(|(to, from)| *to = *from);
        if plan.is_native() {
            put(native::Header::of(plan).front(plan.version))
        } else {
            put(classic::Header::of(plan).as_bytes())
        }
        header
    }

    pub fn live(plan: &Plan) -> Self {
        let mut header = Self::of(plan);
        header.put_seal(Seal { checksum: 0.into(), tag: LIVE_TAG });
        header
    }

    pub fn is_live(&self) -> bool {
        !self.is_classic() && self.seal().tag == LIVE_TAG
    }

    pub fn bytes(&self) -> &[u8] {
        self.buffer.get(..self.len).unwrap_or_default()
    }

    fn seal(&self) -> Seal {
        Seal::read_from_suffix(self.bytes()).map_or(Seal::default(), |(_, seal)| seal)
    }

    fn set_seal(&mut self, checksum: Crc) {
        let seal = Seal::new(checksum);
        self.put_seal(if usize::BITS < 64 && self.is_classic() { seal.swapped() } else { seal });
    }

    fn is_classic(&self) -> bool {
        !self.buffer.starts_with(&native::MAGIC)
    }

    /// A classic file may have its seals either way round.
    fn agrees(&self, seal: Seal, checksum: Crc) -> bool {
        seal == Seal::new(checksum) || self.is_classic() && seal.swapped() == Seal::new(checksum)
    }

    fn put_seal(&mut self, seal: Seal) {
        let written = seal.write_to_suffix(self.buffer.get_mut(..self.len).unwrap_or_default()).is_ok();
        debug_assert!(written);
    }

    /// A checksum that has taken in the header, and awaits the array. `None` for a live file, and for one from
    /// libbloom itself, which has a pointer in place of the seal.
    #[inline(never)]
    pub fn expected_checksum(&self) -> Option<Crc> {
        let has_tag = [self.seal(), self.seal().swapped()].iter().any(|seal| seal.tag == Seal::TAG);
        (if self.is_classic() { has_tag } else { !self.is_live() }).then(|| self.start_checksum())
    }

    fn start_checksum(&self) -> Crc {
        Crc::of(self.bytes().split_last_chunk::<{ size_of::<Seal>() }>().map_or(&[], |(fields, _)| fields))
    }
}

#[inline(always)]
pub fn header_len(plan: &Plan) -> usize {
    if plan.is_native() { native::header_len(plan.version) } else { size_of::<classic::Header>() }
}

/// Shows `make` what a filter in memory has in front of its array: its header, without the seal.
#[inline]
pub fn with_frame<T>(plan: &Plan, make: impl FnOnce(&[u8]) -> T) -> T {
    if plan.is_native() {
        make(native::Header::unchecked(plan).front(plan.version))
    } else {
        make(classic::Header::of(plan).front())
    }
}

/// A classic array on the heap has no frame.
#[inline]
pub fn into_memory(plan: &Plan, array: Heap) -> Memory<'static, Writable> {
    if plan.is_native() { with_frame(plan, |header| array.into_memory(header)) } else { array.into_memory(&[]) }
}

/// The plan whose frame `front` ends with.
pub fn plan_in_frame(front: &[u8]) -> Result<Plan, Error> {
    let last = |len: usize| {
        let mut header = Header { buffer: [0; _], len };
        header
            .buffer
            .iter_mut()
            .zip(front.iter().skip(front.len().saturating_sub(len - size_of::<Seal>())))
            .for_each(|(to, from)| *to = *from);
        header
    };
    let ours = [Version::Two, Version::One].map(|version| (last(native::header_len(version)), version));
    let plan = match (
        ours.iter().find(|(header, _)| header.buffer.starts_with(&native::MAGIC)),
        last(size_of::<classic::Header>()),
    ) {
        (Some((header, version)), _) => {
            let header: native::Header = zerocopy::transmute!(header.buffer);
            header.with_checksum().plan(*version)
        }
        (None, header) if header.buffer.starts_with(&classic::MAGIC) => {
            classic::Header::read_from_prefix(&header.buffer).map_err(|_| Error::Truncated)?.0.plan(header.len)
        }
        _ => Err(Error::NotAFilter),
    }?;
    if with_layout!(plan, |L| L::GROWS) { Err(Error::Damaged) } else { Ok(plan) }
}
