//! Loading and mapping files.

use core::ffi::CStr;

use super::read::{Source, check_form, read_array, read_header, verify};
use super::{Stored, copy};
use crate::Error;
use crate::array::{Heap, Memory, ReadOnly, Writable};
use crate::kind::Parts;
use crate::sys::{File, Uncancellable};

/// A failure comes with how many bytes were read, unless the file did not open.
pub fn load(path: &CStr) -> Result<Stored<'static, Writable>, (Error, Option<u64>)> {
    let _uncancellable = (!File::is_stream(path)).then(Uncancellable::begin);
    let mut file = File::open(path).map_err(|error| (error, None))?;
    let failed = |error, file: &File| (error, Some(file.position()));
    let (plan, header) = read_header(&mut file).map_err(|error| failed(error, &file))?;
    if header.is_live() && file.len().is_some() {
        // Others may be writing, and only a copy of ours goes in the order that counts need.
        let (header_len, past_header) = (header.bytes().len(), |error| (error, Some(u64::MAX)));
        let mapping = file.map(header_len + plan.bytes, false).map_err(past_header)?;
        // SAFETY: `read_header` saw that the file is long enough, and a live file is never cut short.
        let view: Memory<'_> = unsafe { Memory::of_mapping(mapping, header_len, plan.bytes) };
        return check_form(&plan, view.array()).and_then(|()| copy(Parts::of(&plan, &view))).map_err(past_header);
    }
    read_array(&mut file, plan, &header).map_err(|error| failed(error, &file))
}

/// # Safety
/// Nobody changes the file while the view lives.
pub unsafe fn map(path: &CStr) -> Result<Stored<'static, ReadOnly>, Error> {
    let _uncancellable = Uncancellable::begin();
    let mut file = File::open_regular(path)?;
    // Without the lock, a save in place could pull the pages from under the view.
    let is_guarded = file.may_stay_open() && file.lock_to_map();
    file.len_now()?;
    let (plan, header) = read_header(&mut file)?;
    let (header_len, mut late_seal) = (header.bytes().len(), [0; 8]);
    file.seek((header_len + plan.bytes) as u64)?;
    let late_len = file.read_bytes(&mut late_seal)?;
    let mapping =
        if is_guarded { file.map(header_len + plan.bytes, false) } else { file.map_copy(header_len + plan.bytes) }?;
    // SAFETY: `read_header` saw that the file is long enough, and the caller keeps writers away from it.
    let memory = unsafe { Memory::of_mapping(mapping, header_len, plan.bytes) };
    if let Some(mut checksum) = header.expected_checksum() {
        let piece = &mut [0; 4096];
        memory.array().parts::<4096>().for_each(|part| checksum.update(part.copy_to(piece)));
        verify(&header, checksum, &mut late_seal.get(..late_len).unwrap_or_default())?;
    }
    check_form(&plan, memory.array())?;
    Ok((plan, memory))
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
