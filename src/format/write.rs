//! From a plan and its array to bytes.
//!
//! Other threads may be adding. So each piece is copied once, and that copy is both checksummed and
//! written.

use super::{Header, PIECE_BYTES, classic, native, seal};
use crate::Error;
use crate::cells::{Cells, Heap};
use crate::cpu::Crc;
use crate::sizing::{Kind, Plan};

pub fn stored_len(plan: &Plan) -> usize {
    plan.bytes.saturating_add(if plan.kind == Kind::Classic { classic::HEADER_BYTES } else { native::HEADER_BYTES })
}

/// Room for one piece of the array.
pub fn scratch_for(cells: Cells<'_>) -> Result<Heap, Error> {
    Heap::zeroed(cells.len().min(PIECE_BYTES), false)
}

/// Gives `sink` the array, and returns the checksum of the header and of what it gave.
pub(super) fn write_array<E>(
    header: &Header,
    cells: Cells<'_>,
    scratch: &mut [u8],
    mut sink: impl FnMut(&[u8]) -> Result<(), E>,
) -> Result<Crc, E> {
    let mut checksum = header.start_checksum();
    cells.scan(scratch, |piece| {
        checksum.update(piece);
        sink(piece)
    })?;
    Ok(checksum)
}

/// Returns the number of bytes written.
pub fn write_to_slice(plan: &Plan, cells: Cells<'_>, buffer: &mut [u8]) -> Result<usize, Error> {
    let (header, len) = (Header::of(plan), stored_len(plan));
    let stored = buffer.get_mut(..len).and_then(|stored| stored.split_at_mut_checked(header.bytes().len()));
    let (front, array) = stored.ok_or(Error::BufferTooSmall)?;
    let mut checksum = header.start_checksum();
    // The buffer is its own scratch space.
    for (index, piece) in array.chunks_mut(PIECE_BYTES).enumerate() {
        cells.part(index * PIECE_BYTES, piece.len()).scan::<Error>(piece, |piece| {
            checksum.update(piece);
            Ok(())
        })?;
    }
    front.iter_mut().zip(header.sealed(checksum).bytes()).for_each(|(to, from)| *to = *from);
    Ok(len)
}

/// For a sink that cannot go back to the header. A first pass finds the checksum; if adds change the
/// array before the second has written it, the right seal follows the array, where libbloom ignores it.
pub fn write_to_stream<E>(
    plan: &Plan,
    cells: Cells<'_>,
    scratch: &mut [u8],
    mut sink: impl FnMut(&[u8]) -> Result<(), E>,
) -> Result<(), E> {
    let header = Header::of(plan);
    let announced = write_array(&header, cells, scratch, |_| Ok(()))?;
    sink(header.sealed(announced).bytes())?;
    let written = write_array(&header, cells, scratch, &mut sink)?;
    if written == announced { Ok(()) } else { sink(&seal(written)) }
}
