//! Joins the file format to the system's files.

use core::ffi::CStr;

use super::{Filter, View};
use crate::Error;
use crate::array::{Heap, Memory};
use crate::format::{self, Encoder, Source};
use crate::sys::{self, Contents, File, Sink, Uncancellable};

impl<A> Filter<'_, A> {
    pub(crate) fn save_file(&self, path: &CStr) -> Result<(), Error> {
        sys::save(path, &mut Encoder::new(&self.plan, self.chunks(), self.memory.frame())?)
    }
}

impl Filter<'static> {
    /// A failure comes with how many bytes were read, unless the file did not open.
    pub(crate) fn load_file(path: &CStr) -> Result<Self, (Error, Option<u64>)> {
        let _uncancellable = (!File::is_stream(path)).then(Uncancellable::begin);
        let mut file = File::open(path).map_err(|error| (error, None))?;
        let failed = |error, file: &File| (error, Some(file.position()));
        let (plan, header) = format::read_header(&mut file).map_err(|error| failed(error, &file))?;
        if header.is_live() && file.len().is_some() {
            // Others may be writing, and only a copy of ours goes in the order that counts need.
            let (header_len, past_header) = (header.bytes().len(), |error| (error, Some(u64::MAX)));
            let mapping = file.map(header_len + plan.bytes, false).map_err(past_header)?;
            // SAFETY: `read_header` saw that the file is long enough, and a live file is never cut short.
            #[allow(unsafe_code)]
            let view = View { plan, memory: unsafe { Memory::of_mapping(mapping, header_len, plan.bytes) } };
            return format::check_form(&plan, view.memory.array()).and_then(|()| view.try_clone()).map_err(past_header);
        }
        format::read_array(&mut file, plan, &header).map(Self::from_parts).map_err(|error| failed(error, &file))
    }
}

impl View<'static> {
    /// # Safety
    /// Nobody changes the file while the view lives.
    #[allow(unsafe_code)]
    pub(crate) unsafe fn map_file(path: &CStr) -> Result<Self, Error> {
        let _uncancellable = Uncancellable::begin();
        let mut file = File::open_regular(path)?;
        // Without the lock, a save in place could pull the pages from under the view.
        let is_guarded = file.may_stay_open() && file.lock_to_map();
        file.len_now()?;
        let (plan, header) = format::read_header(&mut file)?;
        let (header_len, mut late_seal) = (header.bytes().len(), [0; 8]);
        file.seek((header_len + plan.bytes) as u64)?;
        let late_len = file.read_bytes(&mut late_seal)?;
        let mapping =
            if is_guarded { file.map(header_len + plan.bytes, false) } else { file.map_copy(header_len + plan.bytes) }?;
        // SAFETY: `read_header` saw that the file is long enough; the rest is the caller's promise.
        let memory = unsafe { Memory::of_mapping(mapping, header_len, plan.bytes) };
        if let Some(mut checksum) = header.expected_checksum() {
            let piece = &mut [0; 4096];
            memory.array().parts::<4096>().for_each(|part| checksum.update(part.copy_to(piece)));
            format::verify(&header, checksum, &mut late_seal.get(..late_len).unwrap_or_default())?;
        }
        format::check_form(&plan, memory.array())?;
        Ok(Self { plan, memory })
    }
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

impl Contents for Encoder<'_> {
    fn len(&self) -> u64 {
        (self.header.bytes().len() + self.chunks.bytes()) as u64
    }

    fn blank_header(&self) -> &'static [u8] {
        [0; 128].get(..self.header.bytes().len()).unwrap_or_default()
    }

    fn write_body(&mut self, sink: Sink<'_>) -> Result<Option<&[u8]>, Error> {
        Ok(self.write_array(sink)?.then(|| self.header.bytes()))
    }

    fn stream(&mut self, sink: Sink<'_>) -> Result<(), Error> {
        self.stream(sink)
    }
}
