//! The header of our own kinds: one cache line, so that a mapped array is aligned.

use core::mem::offset_of;

use zerocopy::little_endian::{F64, U16, U32, U64};
use zerocopy::{FromBytes, Immutable, IntoBytes};

use super::Seal;
use crate::hash::Secret;
use crate::plan::is_probability;
use crate::simd::Crc;
use crate::{Error, Kind, Plan};

/// The high bit and the line ending show up a transfer in text mode.
pub const MAGIC: [u8; 8] = *b"\x89bloomx\n";
const VERSION: u16 = 1;

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct Header {
    fields: Fields,
    pub(super) seal: Seal,
}

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct Fields {
    magic: [u8; 8],
    version: U16,
    kind: u8,
    hashes: u8,
    checksum: U32,
    entries: U64,
    error: F64,
    bytes: U64,
    secret: U64,
    reserved: U64,
}

impl Fields {
    /// With zeros in place of the checksum.
    #[inline]
    pub fn of(plan: &Plan) -> Self {
        Self {
            magic: MAGIC,
            version: VERSION.into(),
            kind: plan.kind as u8,
            hashes: plan.hashes,
            checksum: 0.into(),
            entries: plan.entries.into(),
            error: plan.error.into(),
            bytes: (plan.bytes as u64).into(),
            secret: plan.secret.0.into(),
            reserved: 0.into(),
        }
    }

    /// Checks nothing.
    #[inline(always)]
    pub fn plan_as(&self, kind: Kind) -> Plan {
        let (entries, bytes) = (self.entries.get(), self.bytes.get());
        let plan =
            Plan::new(kind, entries, self.error.get(), bytes.wrapping_mul(8), self.hashes, Secret(self.secret.get()));
        Plan { bytes: bytes as usize, ..plan }
    }
}

impl Header {
    pub fn of(plan: &Plan) -> Self {
        let fields = Fields::of(plan);
        Self { fields: Fields { checksum: Crc::of(fields.as_bytes()).0.into(), ..fields }, seal: Seal::default() }
    }

    /// Only the first `len` bytes of the header arrived.
    pub fn plan(&self, len: usize) -> Result<Plan, Error> {
        if len >= offset_of!(Fields, kind) && self.fields.version != VERSION {
            return Err(Error::UnknownVersion);
        } else if len < size_of::<Self>() {
            return Err(Error::Truncated);
        }
        let plan = self.fields.plan_as(Kind::from_code(self.fields.kind).ok_or(Error::Damaged)?);
        // Encoding again checks the checksum, and that no field was changed on the way in.
        let intact = self.fields.as_bytes() == Self::of(&plan).fields.as_bytes() && plan.bits / 8 == plan.bytes as u64;
        let possible = plan.is_native() && plan.fits() && plan.entries > 0 && is_probability(plan.error);
        if intact && possible { Ok(plan) } else { Err(Error::Damaged) }
    }
}
