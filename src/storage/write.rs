//! From a plan and its array to bytes.
//!
//! Other threads may be adding. So each piece is copied once, and that copy is both checksummed and
//! written.

use zerocopy::IntoBytes;

use super::header::header_len;
use super::{Header, PIECE_BYTES};
use crate::array::{Array, Chunks, ReadOnly};
use crate::kind::{self, Parts};
use crate::sys::{Buffer, TRY_AGAIN};
use crate::{Error, Plan};

pub fn stored_len(plan: &Plan) -> usize {
    plan.bytes.saturating_add(header_len(plan))
}

/// Repeats a pass over the array until no count has moved past it: see [`Frame::epoch`](crate::array::Frame::epoch).
pub fn steadily<T>(parts: Parts<'_>, mut pass: impl FnMut() -> Result<T, Error>) -> Result<T, Error> {
    loop {
        let (epoch, result) = (parts.frame.epoch(), pass()?);
        if parts.frame.epoch() == epoch {
            return Ok(result);
        }
    }
}

/// The pieces of a filter in the order of its file, each with its offset in its own array.
pub fn pieces(chunks: Chunks<'_, ReadOnly>) -> impl Iterator<Item = (usize, Array<'_>)> {
    chunks.flat_map(|chunk| chunk.parts::<PIECE_BYTES>().enumerate().map(|(index, part)| (index * PIECE_BYTES, part)))
}

fn copy_piece<'b>(plan: &Plan, (offset, piece): (usize, Array<'_>), to: &'b mut [u8]) -> &'b [u8] {
    let len = piece.copy_to(to).len();
    let copy = to.get_mut(..len).unwrap_or_default();
    kind::mend_copy(plan, piece, offset, copy);
    copy
}

/// Returns the number of bytes written.
pub fn write_to_slice(parts: Parts<'_>, buffer: &mut [u8]) -> Result<usize, Error> {
    steadily(parts, || write_once(parts.plan, Chunks::new(parts.array, parts.frame), buffer))
}

fn write_once(plan: &Plan, chunks: Chunks<'_, ReadOnly>, buffer: &mut [u8]) -> Result<usize, Error> {
    let plan = &plan.with_bytes(chunks.bytes());
    let (mut header, len) = (Header::of(plan), stored_len(plan));
    let stored = buffer.get_mut(..len).and_then(|stored| stored.split_at_mut_checked(header.bytes().len()));
    let (front, mut body) = stored.ok_or(Error::BufferTooSmall)?;
    let mut checksum = header.start_checksum();
    for piece in pieces(chunks) {
        checksum.update(copy_piece(plan, piece, body.split_off_mut(..piece.1.len()).unwrap_or_default()));
    }
    header.set_seal(checksum);
    front.iter_mut().zip(header.bytes()).for_each(|(to, from)| *to = *from);
    Ok(len)
}

/// Hands a filter to a sink, piece by piece.
pub struct Encoder<'a> {
    pub header: Header,
    pub chunks: Chunks<'a, ReadOnly>,
    parts: Parts<'a>,
    /// The frame's epoch from before the chunks were listed.
    epoch: u32,
    piece: Buffer,
}

impl<'a> Encoder<'a> {
    pub fn new(parts: Parts<'a>) -> Result<Self, Error> {
        let (epoch, chunks) = (parts.frame.epoch(), Chunks::new(parts.array, parts.frame));
        let header = Header::of(&parts.plan.with_bytes(chunks.bytes()));
        Ok(Self { header, chunks, parts, epoch, piece: Buffer::zeroed(chunks.bytes().min(PIECE_BYTES))? })
    }

    /// Lists the chunks anew, since counts may have moved to one that has joined meanwhile.
    pub fn start_again(&mut self) -> Result<(), Error> {
        Self::new(self.parts).map(|again| *self = again)
    }

    pub fn stored_len(&self) -> u64 {
        (self.header.bytes().len() + self.chunks.bytes()) as u64
    }

    /// Gives `sink` the array, and seals the header with the checksum of what it gave. False if
    /// counts may have moved past it: see [`Frame::epoch`](crate::array::Frame::epoch).
    pub fn write_array<E>(&mut self, mut sink: impl FnMut(&[u8]) -> Result<(), E>) -> Result<bool, E> {
        let mut checksum = self.header.start_checksum();
        for piece in pieces(self.chunks) {
            let piece = copy_piece(self.parts.plan, piece, &mut self.piece);
            checksum.update(piece);
            sink(piece)?;
        }
        self.header.set_seal(checksum);
        Ok(self.parts.frame.epoch() == self.epoch)
    }

    /// For a sink that cannot go back to the header. A first pass finds the checksum; if adds change the
    /// array before the second has written it, the right seal follows the array, where libbloom ignores it.
    pub fn stream<E: From<Error>>(&mut self, mut sink: impl FnMut(&[u8]) -> Result<(), E>) -> Result<(), E> {
        while !self.write_array(|_| Ok::<_, Error>(()))? {
            self.start_again()?;
        }
        let announced = self.header.seal();
        sink(self.header.bytes())?;
        if !self.write_array(&mut sink)? {
            return Err(TRY_AGAIN.into());
        }
        if self.header.seal() == announced { Ok(()) } else { sink(self.header.seal().as_bytes()) }
    }
}
