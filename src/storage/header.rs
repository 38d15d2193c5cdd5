//! The header of a stored filter, in either format. It ends in a seal, and the array follows it.

use zerocopy::{FromBytes, IntoBytes};

use super::seal::Seal;
use super::{classic, native};
use crate::plan::Version;
use crate::simd::Crc;
use crate::{Error, Plan};

/// The bytes in front of the array, in any format.
#[derive(Clone, Copy)]
pub struct Header {
    pub(super) buffer: [u8; size_of::<native::Header>()],
    pub(super) len: usize,
}

impl Header {
    /// The header of a plan, with zeros for its seal.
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

    /// The plan and the header of a filter in memory. `front` ends where a file would have its seal.
    pub fn in_frame(front: &[u8]) -> Result<(Plan, Self), Error> {
        let last = |len: usize| {
            let (mut header, skipped) =
                (Self { buffer: [0; _], len }, (front.len() + size_of::<Seal>()).saturating_sub(len));
            header.buffer.iter_mut().zip(front.iter().skip(skipped)).for_each(|(to, from)| *to = *from);
            header
        };
        for version in [Version::Two, Version::One] {
            let header = last(native::header_len(version));
            if !header.is_classic() {
                let parsed: native::Header = zerocopy::transmute!(header.buffer);
                return Ok((parsed.with_checksum().plan(version)?, header));
            }
        }
        let header =
            Some(last(size_of::<classic::Header>())).filter(|header| header.buffer.starts_with(&classic::MAGIC));
        header.ok_or(Error::NotAFilter).and_then(|header| Ok((header.classic_plan()?, header)))
    }

    pub(super) fn classic_plan(&self) -> Result<Plan, Error> {
        classic::Header::read_from_prefix(&self.buffer).map_err(|_| Error::Truncated)?.0.plan(self.len)
    }

    /// The old checksum stays as the first epoch, so that a reader can tell this life of the file from an earlier one.
    pub fn brought_to_life(mut self) -> Self {
        self.put_seal(Seal { tag: Seal::LIVE, ..self.seal() });
        self
    }

    pub fn is_live(&self) -> bool {
        !self.is_classic() && self.seal().tag == Seal::LIVE
    }

    pub fn has_checksum(&self) -> bool {
        let has_tag = [self.seal(), self.seal().swapped()].iter().any(|seal| seal.tag == Seal::TAG);
        if self.is_classic() { has_tag } else { !self.is_live() }
    }

    pub fn bytes(&self) -> &[u8] {
        self.buffer.get(..self.len).unwrap_or_default()
    }

    pub(super) fn seal(&self) -> Seal {
        Seal::read_from_suffix(self.bytes()).map_or(Seal::default(), |(_, seal)| seal)
    }

    pub(super) fn set_seal(&mut self, checksum: Crc) {
        let seal = Seal::new(checksum);
        self.put_seal(if usize::BITS < 64 && self.is_classic() { seal.swapped() } else { seal });
    }

    fn is_classic(&self) -> bool {
        !self.buffer.starts_with(&native::MAGIC)
    }

    /// A classic file may have its seals either way round.
    pub(super) fn agrees(&self, seal: Seal, checksum: Crc) -> bool {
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
        self.has_checksum().then(|| self.start_checksum())
    }

    pub(super) fn start_checksum(&self) -> Crc {
        Crc::of(self.bytes().split_last_chunk::<{ size_of::<Seal>() }>().map_or(&[], |(fields, _)| fields))
    }
}

#[inline(always)]
pub fn header_len(plan: &Plan) -> usize {
    if plan.is_native() { native::header_len(plan.version) } else { size_of::<classic::Header>() }
}
