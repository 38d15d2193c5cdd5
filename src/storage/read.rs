//! From bytes to a plan and its array.

use zerocopy::{FromZeros, IntoBytes};

use super::memory::into_memory;
use super::seal::Seal;
use super::{Header, PIECE_BYTES, Stored, classic, native};
use crate::array::{Array, Heap, Memory, ReadOnly, Writable};
use crate::kind::{Layout, with_layout};
use crate::plan::Version;
use crate::simd::Crc;
use crate::{Error, Plan};

/// Where a stored filter comes from.
pub trait Source {
    type Error: From<Error>;

    /// How many bytes are left, if that is known before they are read.
    fn remaining(&self) -> Option<u64>;

    /// Reads some bytes. 0 means the end.
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize, Self::Error>;

    /// Reads up to `limit` bytes, for which `array` has room, onto its end.
    fn append(&mut self, array: &mut Heap, limit: usize) -> Result<usize, Self::Error>;
}

impl Source for &[u8] {
    type Error = Error;

    fn remaining(&self) -> Option<u64> {
        Some(self.len() as u64)
    }

    fn read(&mut self, buffer: &mut [u8]) -> Result<usize, Error> {
        let count = buffer.len().min(self.len());
        buffer[..count].copy_from_slice(&self[..count]);
        *self = &self[count..];
        Ok(count)
    }

    fn append(&mut self, array: &mut Heap, limit: usize) -> Result<usize, Error> {
        let (piece, rest) = self.split_at(limit.min(self.len()));
        *self = rest;
        Ok(array.append(piece.into()))
    }
}

/// Reads one stored filter, and no byte past its end.
pub fn read<S: Source>(source: &mut S) -> Result<Stored<'static, Writable>, S::Error> {
    let (plan, header) = read_header(source)?;
    read_array(source, plan, &header)
}

pub fn read_array<S: Source>(
    source: &mut S,
    plan: Plan,
    header: &Header,
) -> Result<Stored<'static, Writable>, S::Error> {
    // The header of a stream can claim any size, so the array grows only with the bytes that really arrive.
    let first_capacity = if source.remaining().is_some() { plan.bytes } else { plan.bytes.min(PIECE_BYTES) };
    let mut array = Heap::with_capacity(first_capacity, plan.is_native())?;
    let mut checksum = header.expected_checksum();
    while array.len() < plan.bytes {
        if array.room() == 0 {
            array.grow(plan.bytes.min(array.len() * 2))?;
        }
        let start = array.len();
        let limit = if checksum.is_some() { array.room().min(PIECE_BYTES) } else { array.room() };
        if source.append(&mut array, limit)? == 0 {
            return Err(Error::Truncated.into());
        }
        if let Some(checksum) = &mut checksum {
            checksum.update(array.bytes().get(start..).unwrap_or_default());
        }
    }
    if let Some(checksum) = checksum {
        verify(header, checksum, source)?;
    }
    check_form(&plan, (&*array.bytes()).into())?;
    Ok((plan, into_memory(&plan, array).with_verified(header.has_checksum())))
}

/// Reads the array only for its checksum.
#[cfg(hosted)]
pub fn checksum_of<S: Source>(source: &mut S, plan: &Plan, header: &Header) -> Result<Crc, S::Error> {
    let (mut checksum, mut buffer) =
        (header.start_checksum(), crate::sys::Buffer::zeroed(plan.bytes.min(PIECE_BYTES))?);
    for done in (0..plan.bytes).step_by(PIECE_BYTES) {
        let piece = buffer.get_mut(..PIECE_BYTES.min(plan.bytes - done)).unwrap_or_default();
        if fill(source, piece)? < piece.len() {
            return Err(Error::Truncated.into());
        }
        checksum.update(piece);
    }
    Ok(checksum)
}

pub fn check_form(plan: &Plan, array: Array<'_>) -> Result<(), Error> {
    if with_layout!(plan, |L| L::is_well_formed(plan, array)) { Ok(()) } else { Err(Error::Damaged) }
}

/// Checks the stored filter in `bytes`, and borrows its array.
pub fn view(stored: &[u8]) -> Result<Stored<'_, ReadOnly>, Error> {
    let mut bytes = stored;
    let (plan, header) = read_header(&mut bytes)?;
    let (array, mut rest) = bytes.split_at_checked(plan.bytes).ok_or(Error::Truncated)?;
    if let Some(mut checksum) = header.expected_checksum() {
        checksum.update(array);
        verify(&header, checksum, &mut rest)?;
    }
    check_form(&plan, array.into())?;
    borrow(stored, plan, &header, header.has_checksum())
}

/// Like [`view`], but it reads only the header.
pub fn view_unverified(stored: &[u8]) -> Result<Stored<'_, ReadOnly>, Error> {
    let (plan, header) = read_header(&mut &*stored)?;
    borrow(stored, plan, &header, false)
}

fn borrow<'a>(stored: &'a [u8], plan: Plan, header: &Header, verified: bool) -> Result<Stored<'a, ReadOnly>, Error> {
    let bytes = stored.get(..header.len + plan.bytes).ok_or(Error::Truncated)?;
    Ok((plan, Memory::borrow(bytes, header.len).with_verified(verified)))
}

/// Also refuses a header that claims more than the source has left.
pub fn read_header<S: Source>(source: &mut S) -> Result<(Plan, Header), S::Error> {
    let mut header = Header { buffer: [0; _], len: 0 };
    let mut read_up_to = |header: &mut Header, len| -> Result<bool, S::Error> {
        header.len += fill(source, header.buffer.get_mut(header.len..len).unwrap_or_default())?;
        Ok(header.len == len)
    };
    // No header is shorter.
    let has_more = read_up_to(&mut header, native::header_len(Version::One))?;
    let starts_like = |magic: &[u8]| header.bytes().iter().zip(magic).all(|(a, b)| a == b);
    let plan = if starts_like(&native::MAGIC) {
        let parse = |header: &Header| -> native::Header { zerocopy::transmute!(header.buffer) };
        let version = parse(&header).fields.version(header.len)?;
        if !(has_more && read_up_to(&mut header, native::header_len(version))?) {
            return Err(Error::Truncated.into());
        }
        parse(&header).plan(version)?
    } else if starts_like(&classic::MAGIC) {
        if has_more {
            read_up_to(&mut header, size_of::<classic::Header>())?;
        }
        header.classic_plan()?
    } else {
        return Err(Error::NotAFilter.into());
    };
    if header.is_live() && with_layout!(plan, |L| L::GROWS) {
        return Err(Error::Damaged.into());
    }
    if source.remaining().is_some_and(|remaining| remaining < plan.bytes as u64) {
        return Err(Error::Truncated.into());
    }
    Ok((plan, header))
}

/// `rest` follows the array. It is read only if the header's seal is wrong: see [`Encoder::stream`](super::Encoder::stream).
pub fn verify<S: Source>(header: &Header, checksum: Crc, rest: &mut S) -> Result<(), S::Error> {
    let mut late = Seal::new_zeroed();
    if header.agrees(header.seal(), checksum)
        || (fill(rest, late.as_mut_bytes())? == size_of::<Seal>() && header.agrees(late, checksum))
    {
        Ok(())
    } else {
        Err(Error::Damaged.into())
    }
}

/// Reads until `buffer` is full or the source ends.
fn fill<S: Source>(source: &mut S, buffer: &mut [u8]) -> Result<usize, S::Error> {
    let mut len = 0;
    while let Some(room @ [_, ..]) = buffer.get_mut(len..) {
        match source.read(room)? {
            0 => break,
            count => len += count,
        }
    }
    Ok(len)
}
