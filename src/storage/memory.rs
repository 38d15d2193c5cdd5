//! Filters in memory, where the header without its seal lies in the frame.

use super::write::{pieces, steadily};
use super::{Header, Stored, classic, native};
use crate::array::{Borrowed, Chunks, Heap, Memory, Writable};
use crate::kind::{self, Layout, Parts, with_layout};
use crate::{Error, Plan};

/// An empty filter on the heap.
#[inline]
pub fn create(plan: &Plan) -> Result<Memory<'static, Writable>, Error> {
    Ok(prepared(plan, into_memory(plan, Heap::zeroed(plan.bytes, plan.is_native())?)))
}

/// An empty filter in the caller's memory.
pub fn create_in<'a>(plan: &Plan, buffer: Borrowed<'a>) -> Result<Memory<'a, Writable>, Error> {
    if with_layout!(plan, |L| L::GROWS) {
        return Err(Error::WrongKind);
    }
    Ok(prepared(plan, with_frame(plan, |header| buffer.create(plan.bytes, header))?))
}

/// The filter that [`create_in`] made.
pub fn attach(buffer: Borrowed<'_>) -> Result<Stored<'_, Writable>, Error> {
    let (plan, header) = Header::in_frame(buffer.front()?.copy_to(&mut [0; 256]))?;
    if with_layout!(plan, |L| L::GROWS) {
        return Err(Error::Damaged);
    }
    Ok((plan, buffer.join(plan.bytes, header.bytes().len())?))
}

/// A copy on the heap, with all annexes in its one array.
pub fn copy(parts: Parts<'_>) -> Result<Stored<'static, Writable>, Error> {
    steadily(parts, || {
        let chunks = Chunks::new(parts.array, parts.frame);
        let plan = parts.plan.with_bytes(chunks.bytes());
        let mut array = Heap::with_capacity(plan.bytes, plan.is_native())?;
        for (offset, piece) in pieces(chunks) {
            let start = array.len();
            array.append(piece);
            kind::mend_copy(&plan, piece, offset, array.bytes().get_mut(start..).unwrap_or_default());
        }
        Ok((plan, into_memory(&plan, array)))
    })
}

#[inline]
fn prepared<'a>(plan: &Plan, memory: Memory<'a, Writable>) -> Memory<'a, Writable> {
    with_layout!(plan, |L| L::prepare(Parts::of(plan, &memory).with(memory.atomic_array())));
    memory
}

/// Shows `make` the header for a frame.
#[inline]
fn with_frame<T>(plan: &Plan, make: impl FnOnce(&[u8]) -> T) -> T {
    if plan.is_native() {
        make(native::Header::unchecked(plan).front(plan.version))
    } else {
        make(classic::Header::of(plan).front())
    }
}

/// A classic array on the heap has no frame.
#[inline]
pub(super) fn into_memory(plan: &Plan, array: Heap) -> Memory<'static, Writable> {
    if plan.is_native() {
        with_frame(plan, |header| Memory::of_heap(array, header))
    } else {
        Memory::of_heap(array, &[])
    }
}
