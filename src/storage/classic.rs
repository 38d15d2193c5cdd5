//! libbloom 2.0's header: a magic, the size of `struct bloom`, and that struct.

use core::mem::offset_of;

use zerocopy::little_endian::{F64, U16, U32, U64};
use zerocopy::{FromBytes, FromZeros, Immutable, IntoBytes};

use super::seal::Seal;
use crate::plan::saturated;
use crate::{Error, Plan, kind};

pub const MAGIC: [u8; 9] = *b"libbloom2";
const STRUCT_SIZE: u16 = 64;

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct Header {
    magic: [u8; 9],
    struct_size: U16,
    entries: U32,
    padding_1: [u8; 4],
    bits: U64,
    bytes: U64,
    hashes: u8,
    padding_2: [u8; 7],
    error: F64,
    ready: u8,
    version: [u8; 2],
    padding_3: [u8; 5],
    bits_per_entry: F64,
    /// libbloom has the array's address here.
    seal: Seal,
}

impl Header {
    /// Padding is zero, so that equal filters give equal files.
    pub fn of(plan: &Plan) -> Self {
        Self {
            magic: MAGIC,
            struct_size: STRUCT_SIZE.into(),
            entries: (plan.entries as u32).into(),
            bits: plan.bits.into(),
            bytes: (plan.bytes as u64).into(),
            hashes: plan.hashes,
            error: plan.error.into(),
            ready: 1,
            version: plan.libbloom_version,
            bits_per_entry: plan.bits_per_entry.into(),
            ..Self::new_zeroed()
        }
    }

    /// All but the seal.
    pub fn front(&self) -> &[u8] {
        &self.as_bytes()[..offset_of!(Self, seal)]
    }

    /// Only the first `len` bytes of the header arrived. The checks come in libbloom's order.
    pub fn plan(&self, len: usize) -> Result<Plan, Error> {
        let plan = Plan {
            entries: self.entries.get().into(),
            error: self.error.get(),
            bits: self.bits.get(),
            bytes: saturated(self.bytes.get()),
            hashes: self.hashes,
            libbloom_version: self.version,
            bits_per_entry: self.bits_per_entry.get(),
            ..Plan::CLASSIC
        };
        if len >= offset_of!(Self, entries) && self.struct_size != STRUCT_SIZE {
            Err(Error::ForeignPlatform)
        } else if len < size_of::<Self>() {
            Err(Error::Truncated)
        } else if plan.libbloom_version[0] != Plan::LIBBLOOM_VERSION[0] {
            Err(Error::UnknownVersion)
        } else if self.ready == 0 || !kind::fits(&plan.if_addressable()?) {
            Err(Error::Damaged)
        } else {
            Ok(plan)
        }
    }
}
