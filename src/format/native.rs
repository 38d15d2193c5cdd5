//! The header of blocked and counting filters: one cache line, so that a mapped array is aligned.

use super::{SEAL_BYTES, get, put};
use crate::Error;
use crate::cpu::Crc;
use crate::hash::fold::Secret;
use crate::sizing::{Kind, Plan, is_probability};

/// The high bit and the line ending show up a transfer in text mode.
pub const MAGIC: &[u8; 8] = b"\x89bloomx\n";
pub const HEADER_BYTES: usize = 64;
/// The header without its seal.
pub type Fields = [u8; HEADER_BYTES - SEAL_BYTES];

const VERSION: [u8; 2] = 1_u16.to_le_bytes();
const VERSION_AT: usize = 8;
const KIND_AT: usize = 10;
const HASHES_AT: usize = 11;
const FIELDS_CHECKSUM_AT: usize = 12;
const ENTRIES_AT: usize = 16;
const ERROR_AT: usize = 24;
const BYTES_AT: usize = 32;
const SECRET_AT: usize = 40;

pub fn encode(plan: &Plan) -> [u8; HEADER_BYTES] {
    let mut header = [0; HEADER_BYTES];
    let fields = fields(plan);
    put(&mut header, 0, fields);
    put(&mut header, FIELDS_CHECKSUM_AT, Crc::of(&fields).0.to_le_bytes());
    header
}

/// The fields, with zeros in place of their checksum.
#[inline]
pub fn fields(plan: &Plan) -> Fields {
    let mut fields = [0; _];
    put(&mut fields, 0, *MAGIC);
    put(&mut fields, VERSION_AT, VERSION);
    put(&mut fields, KIND_AT, [u8::from(plan.kind == Kind::Counting)]);
    put(&mut fields, HASHES_AT, [plan.hashes]);
    put(&mut fields, ENTRIES_AT, plan.entries.to_le_bytes());
    put(&mut fields, ERROR_AT, plan.error.to_le_bytes());
    put(&mut fields, BYTES_AT, plan.bytes.to_le_bytes());
    put(&mut fields, SECRET_AT, plan.secret.0.to_le_bytes());
    fields
}

/// The two parameters for which `struct bloom` has no room.
#[inline(always)]
pub fn entries_and_secret(header: &[u8]) -> (u64, Secret) {
    let word = |offset| u64::from_le_bytes(get(header, offset));
    (word(ENTRIES_AT), Secret(word(SECRET_AT)))
}

/// `header` starts with the magic, and may be cut short.
pub fn decode(header: &[u8]) -> Result<Plan, Error> {
    if header.len() >= KIND_AT && get(header, VERSION_AT) != VERSION {
        return Err(Error::UnknownVersion);
    }
    if header.len() < HEADER_BYTES {
        return Err(Error::Truncated);
    }
    let kind = if get(header, KIND_AT) == [0] { Kind::Blocked } else { Kind::Counting };
    let (entries, secret) = entries_and_secret(header);
    let bits = u64::from_le_bytes(get(header, BYTES_AT)).wrapping_mul(8);
    let [hashes] = get(header, HASHES_AT);
    let plan = Plan::new(kind, entries, f64::from_le_bytes(get(header, ERROR_AT)), bits, hashes, secret);
    // Encoding again checks the checksum, and that no field was changed on the way in.
    let intact = get::<{ size_of::<Fields>() }>(header, 0) == get(&encode(&plan), 0);
    if intact && plan.is_sound() && entries > 0 && is_probability(plan.error) { Ok(plan) } else { Err(Error::Damaged) }
}
