//! libbloom 2.0's header: a magic, the size of `struct bloom`, and that struct.

use super::{get, put};
use crate::Error;
use crate::hash::fold::Secret;
use crate::sizing::{Kind, Plan};

pub const MAGIC: &[u8; 9] = b"libbloom2";
pub const HEADER_BYTES: usize = 75;

const STRUCT_SIZE: [u8; 2] = 64_u16.to_le_bytes();
const STRUCT_SIZE_AT: usize = 9;
const ENTRIES_AT: usize = 11;
const BITS_AT: usize = 19;
const BYTES_AT: usize = 27;
const HASHES_AT: usize = 35;
const ERROR_AT: usize = 43;
const READY_AT: usize = 51;
const VERSION_AT: usize = 52;
const BITS_PER_ENTRY_AT: usize = 59;

/// Padding is zero, so that equal filters give equal files.
pub fn encode(plan: &Plan) -> [u8; HEADER_BYTES] {
    let mut header = [0; HEADER_BYTES];
    put(&mut header, 0, *MAGIC);
    put(&mut header, STRUCT_SIZE_AT, STRUCT_SIZE);
    put(&mut header, ENTRIES_AT, (plan.entries as u32).to_le_bytes());
    put(&mut header, BITS_AT, plan.bits.to_le_bytes());
    put(&mut header, BYTES_AT, plan.bytes.to_le_bytes());
    put(&mut header, HASHES_AT, [plan.hashes]);
    put(&mut header, ERROR_AT, plan.error.to_le_bytes());
    put(&mut header, READY_AT, [1]);
    put(&mut header, VERSION_AT, plan.version);
    put(&mut header, BITS_PER_ENTRY_AT, plan.bits_per_entry.to_le_bytes());
    header
}

/// `header` starts with the magic, and may be cut short. The checks come in libbloom's order.
pub fn decode(header: &[u8]) -> Result<Plan, Error> {
    if header.len() >= ENTRIES_AT && get(header, STRUCT_SIZE_AT) != STRUCT_SIZE {
        return Err(Error::ForeignPlatform);
    }
    if header.len() < HEADER_BYTES {
        return Err(Error::Truncated);
    }
    let plan = Plan {
        kind: Kind::Classic,
        entries: u32::from_le_bytes(get(header, ENTRIES_AT)).into(),
        error: f64::from_le_bytes(get(header, ERROR_AT)),
        bits: u64::from_le_bytes(get(header, BITS_AT)),
        bytes: usize::from_le_bytes(get(header, BYTES_AT)),
        hashes: u8::from_le_bytes(get(header, HASHES_AT)),
        secret: Secret::NONE,
        version: get(header, VERSION_AT),
        bits_per_entry: f64::from_le_bytes(get(header, BITS_PER_ENTRY_AT)),
    };
    if plan.version[0] != Plan::LIBBLOOM_VERSION[0] {
        Err(Error::UnknownVersion)
    } else if get(header, READY_AT) == [0] || !plan.is_sound() {
        Err(Error::Damaged)
    } else {
        Ok(plan)
    }
}
