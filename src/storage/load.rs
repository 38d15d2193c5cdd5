//! Loading and mapping files.

use core::ffi::CStr;

use super::read::{Source, check_form, read_array, read_header, verify};
use super::{Header, Stored};
use crate::array::{Heap, Memory, ReadOnly, Writable};
use crate::sys::{File, TRY_AGAIN, Uncancellable, pause};
use crate::{Error, Plan};

/// How often a file may change under a read before the call gives up.
const TRIES: u32 = 1000;

/// A failure comes with how many bytes were read, unless the file did not open.
pub fn load(path: &CStr) -> Result<Stored<'static, Writable>, (Error, Option<u64>)> {
    let _uncancellable = (!File::is_stream(path)).then(Uncancellable::begin);
    let mut file = File::open(path).map_err(|error| (error, None))?;
    for _ in 0..TRIES {
        let (plan, header) = read_header(&mut file).map_err(|error| (error, Some(file.position())))?;
        let loaded = read_array(&mut file, plan, &header).map_err(|error| (error, Some(file.position())));
        if is_final(&mut file, &plan, &header, loaded.is_ok()) {
            return loaded;
        }
    }
    Err((TRY_AGAIN, Some(u64::MAX)))
}

/// Whether a read stands. If not, the file has changed meanwhile, and is ready to be read again. A classic file is
/// never live, and a checksum that agrees needs no second look.
fn is_final(file: &mut File, plan: &Plan, header: &Header, succeeded: bool) -> bool {
    if !plan.is_native() || file.len().is_none() || succeeded && header.has_checksum() {
        return true;
    }
    let now = file.len_now().and_then(|_| file.seek(0)).and_then(|()| read_header(file));
    now.is_ok_and(|(_, now)| now.bytes() == header.bytes()) || file.seek(0).is_err() && !succeeded
}

/// # Safety
/// Nobody but this library changes the file while the view lives.
pub unsafe fn map(path: &CStr) -> Result<Stored<'static, ReadOnly>, Error> {
    let _uncancellable = Uncancellable::begin();
    for _ in 0..10 * TRIES {
        let mut file = File::open_regular(path)?;
        // Without the lock, a save in place could pull the pages from under the view.
        let is_guarded = file.may_stay_open() && file.lock_to_map();
        let is_open_live = is_guarded && file.is_open_live();
        file.len_now()?;
        file.seek(0)?;
        let (plan, header) = read_header(&mut file)?;
        if header.is_live() {
            file.admit_live();
        } else if is_open_live {
            // Another process is verifying the file, and is about to write to it.
            drop(file);
            pause();
            continue;
        }
        let (header_len, mut late_seal) = (header.bytes().len(), [0; 8]);
        file.seek((header_len + plan.bytes) as u64)?;
        let late_len = file.read_bytes(&mut late_seal)?;
        let checked = |mapping| {
            // SAFETY: `read_header` saw that the file is long enough, and the lock or the caller keeps writers away.
            let memory = unsafe { Memory::of_mapping(mapping, header_len, plan.bytes) };
            check(memory, plan, &header, late_seal.get(..late_len).unwrap_or_default())
        };
        if is_guarded {
            return file.map(header_len + plan.bytes, false, None).and_then(checked);
        }
        let copy = file.map_copy(header_len + plan.bytes).and_then(checked);
        if is_final(&mut file, &plan, &header, copy.is_ok()) {
            return copy;
        }
    }
    Err(TRY_AGAIN)
}

fn check(
    memory: Memory<'static>,
    plan: Plan,
    header: &Header,
    mut late_seal: &[u8],
) -> Result<Stored<'static, ReadOnly>, Error> {
    // C takes the sizes from the header in front of the array, which a copy may have got from a later file.
    let front = header.bytes().split_last_chunk::<8>().map_or(&[][..], |(front, _)| front);
    if !memory.header().bytes().zip(front).all(|(mapped, &read)| mapped == read) {
        return Err(Error::Damaged);
    }
    if let Some(mut checksum) = header.expected_checksum() {
        let piece = &mut [0; 4096];
        memory.array().parts::<4096>().for_each(|part| checksum.update(part.copy_to(piece)));
        verify(header, checksum, &mut late_seal)?;
    }
    check_form(&plan, memory.array())?;
    Ok((plan, memory.with_verified(header.has_checksum())))
}

impl Source for File {
    type Error = Error;

    fn remaining(&self) -> Option<u64> {
        self.len().map(|len| len.saturating_sub(self.position()))
    }

    fn read(&mut self, buffer: &mut [u8]) -> Result<usize, Error> {
        self.read_bytes(buffer)
    }

    fn append(&mut self, array: &mut Heap, limit: usize) -> Result<usize, Error> {
        array.append_from(self, limit)
    }
}
