//! The header of our own kinds: whole cache lines, so that a mapped array is aligned.

use core::mem::offset_of;

use zerocopy::little_endian::{F64, U16, U32, U64};
use zerocopy::{FromBytes, Immutable, IntoBytes, Unaligned};

use super::seal::Seal;
use crate::hash::Secrets;
use crate::plan::{Version, is_probability, saturated};
use crate::simd::Crc;
use crate::{Error, Kind, Plan, kind};

/// The high bit and the line ending show up a transfer in text mode.
pub const MAGIC: [u8; 8] = *b"\x89bloomx\n";

/// Version 2 has its secrets between the fields and the seal. Version 1 has nothing there.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct Header {
    pub fields: Fields,
    secrets: Secrets,
    seal: Seal,
}

pub const fn header_len(version: Version) -> usize {
    match version {
        Version::One => size_of::<Fields>() + size_of::<Seal>(),
        Version::Two => size_of::<Header>(),
    }
}

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable, Unaligned)]
#[repr(C)]
pub struct Fields {
    pub magic: [u8; 8],
    version: U16,
    kind: u8,
    hashes: u8,
    checksum: U32,
    entries: U64,
    error: F64,
    bytes: U64,
    seed: U64,
    /// The low byte has the bits of hash, and the others have the size of the spill tables or the span. In
    /// version 1 all are 0, and an even seed means 128 bits.
    hash_bits_and_extra: U64,
}

impl Fields {
    /// The plan that the fields describe, without any check.
    #[inline(always)]
    pub fn plan_as(&self, kind: Kind, version: Version) -> Plan {
        let (bytes, seed, both) = (self.bytes.get(), self.seed.get(), self.hash_bits_and_extra.get());
        let hash_bits = if version == Version::Two { both as u8 } else { 128 >> (seed % 2) };
        let spill_bytes = if (kind, version) == (Kind::Counting, Version::Two) { self.extra() } else { 0 };
        let bits = bytes.wrapping_sub(spill_bytes).wrapping_mul(8);
        let plan = Plan::new(kind, self.entries.get(), self.error.get(), bits, self.hashes);
        Plan {
            bytes: saturated(bytes),
            seed,
            hash_bits,
            version,
            span: if kind == Kind::Window { self.extra() } else { 0 },
            ..plan
        }
    }

    #[inline(always)]
    pub fn extra(&self) -> u64 {
        self.hash_bits_and_extra.get() >> 8
    }

    pub fn kind(&self) -> Option<Kind> {
        Kind::from_code(self.kind)
    }

    /// `len` is how many bytes of the header have arrived.
    pub fn version(&self, len: usize) -> Result<Version, Error> {
        match self.version.get() {
            _ if len < offset_of!(Self, kind) => Err(Error::Truncated),
            1 => Ok(Version::One),
            2 | 3 => Ok(Version::Two),
            _ => Err(Error::UnknownVersion),
        }
    }
}

impl Header {
    /// With zeros in place of both checksums. A filter in memory has this in front of its array.
    #[inline]
    pub fn unchecked(plan: &Plan) -> Self {
        let (hash_bits, extra) =
            (if plan.version == Version::Two { plan.hash_bits } else { 0 }, plan.spill_bytes() as u64 | plan.span);
        let fields = Fields {
            magic: MAGIC,
            // A file names the oldest format that can hold it, so that older releases go on reading it.
            version: if extra > 0 { 3 } else { plan.version as u16 }.into(),
            kind: plan.kind as u8,
            hashes: plan.hashes,
            checksum: 0.into(),
            entries: plan.entries.into(),
            error: plan.error.into(),
            bytes: (plan.bytes as u64).into(),
            seed: plan.seed.into(),
            hash_bits_and_extra: (extra << 8 | u64::from(hash_bits)).into(),
        };
        Self { fields, secrets: Secrets::of(plan.seed), seal: Seal::default() }
    }

    pub fn of(plan: &Plan) -> Self {
        Self::unchecked(plan).with_checksum()
    }

    /// Fills in the checksum of the fields, which must be zeros so far.
    pub fn with_checksum(mut self) -> Self {
        self.fields.checksum = Crc::of(self.fields.as_bytes()).0.into();
        self
    }

    /// All but the seal.
    pub fn front(&self, version: Version) -> &[u8] {
        self.as_bytes().get(..header_len(version) - size_of::<Seal>()).unwrap_or_default()
    }

    pub fn plan(&self, version: Version) -> Result<Plan, Error> {
        let plan = self.fields.plan_as(self.fields.kind().ok_or(Error::Damaged)?, version);
        if let Err(error) = plan.if_addressable() {
            let unchecked = Self { fields: Fields { checksum: 0.into(), ..self.fields }, ..*self };
            return Err(if unchecked.with_checksum().fields.checksum == self.fields.checksum {
                error
            } else {
                Error::Damaged
            });
        }
        // Encoding again checks the checksum and the secrets, and that no field was changed on the way in.
        let intact = self.front(version) == Self::of(&plan).front(version) && plan.bits / 8 <= plan.bytes as u64;
        let intact = intact && (plan.spill_bytes() == 0 || (plan.kind, version) == (Kind::Counting, Version::Two));
        let is_known = version == Version::Two || matches!(plan.kind, Kind::Blocked | Kind::Counting);
        let possible =
            is_known && plan.is_native() && kind::fits(&plan) && plan.entries > 0 && is_probability(plan.error);
        if intact && possible && matches!(plan.hash_bits, 64 | 128) { Ok(plan) } else { Err(Error::Damaged) }
    }
}
