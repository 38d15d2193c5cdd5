//! From bytes to a plan and its array.

use super::{Header, PIECE_BYTES, SEAL_BYTES, classic, get, native, seal};
use crate::Error;
use crate::cells::{Heap, Memory, ReadOnly, Writable};
use crate::cpu::Crc;
use crate::sizing::Plan;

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
pub fn read<S: Source>(source: &mut S) -> Result<(Plan, Memory<'static, Writable>), S::Error> {
    let (plan, header) = read_header(source)?;
    // A stream earns its memory: the array grows with the bytes that really arrive.
    let first_capacity = if source.remaining().is_some() { plan.bytes } else { plan.bytes.min(PIECE_BYTES) };
    let mut array = Heap::with_capacity(first_capacity, plan.is_framed())?;
    let mut checksum = header.has_checksum().then(|| header.start_checksum());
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
        verify(&header, checksum, source)?;
    }
    Ok((plan, array.into_memory()))
}

/// Checks the stored filter in `bytes`, and borrows its array.
pub fn view(mut bytes: &[u8]) -> Result<(Plan, Memory<'_, ReadOnly>), Error> {
    let (plan, header) = read_header(&mut bytes)?;
    let (array, mut rest) = bytes.split_at_checked(plan.bytes).ok_or(Error::Truncated)?;
    if header.has_checksum() {
        let mut checksum = header.start_checksum();
        checksum.update(array);
        verify(&header, checksum, &mut rest)?;
    }
    Ok((plan, Memory::borrow(array)))
}

/// Also refuses a header that claims more than the source has left.
pub(super) fn read_header<S: Source>(source: &mut S) -> Result<(Plan, Header), S::Error> {
    let mut buffer = [0; classic::HEADER_BYTES];
    let mut len = fill(source, &mut buffer[..native::HEADER_BYTES])?;
    let starts_like = |magic: &[u8]| buffer.iter().take(len).zip(magic).all(|(a, b)| a == b);
    let (plan, header) = if starts_like(native::MAGIC) {
        (native::decode(buffer.get(..len).unwrap_or_default())?, Header::Native(get(&buffer, 0)))
    } else if starts_like(classic::MAGIC) {
        if len == native::HEADER_BYTES {
            len += fill(source, &mut buffer[native::HEADER_BYTES..])?;
        }
        (classic::decode(buffer.get(..len).unwrap_or_default())?, Header::Classic(buffer))
    } else {
        return Err(Error::NotAFilter.into());
    };
    if source.remaining().is_some_and(|remaining| remaining < plan.bytes as u64) {
        return Err(Error::Truncated.into());
    }
    Ok((plan, header))
}

/// `rest` follows the array. It is read only if the header's seal is wrong: see `write_to_stream`.
pub(super) fn verify<S: Source>(header: &Header, checksum: Crc, rest: &mut S) -> Result<(), S::Error> {
    let mut late_seal = [0; SEAL_BYTES];
    if header.seal() == seal(checksum) || (fill(rest, &mut late_seal)? == SEAL_BYTES && late_seal == seal(checksum)) {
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
