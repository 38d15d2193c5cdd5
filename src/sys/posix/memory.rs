//! Memory straight from the kernel: large arrays, and mapped files.

use core::ffi::c_int;
use core::mem::ManuallyDrop;
use core::ptr::{self, NonNull};

use rustix::fd::AsRawFd;
use rustix::param::page_size;
use rustix::process::{Resource, getrlimit};

use super::{File, extras};
use crate::Error;
use crate::sys::Closing;

/// Zeroed pages that ask to be huge. The advice ends with them, as it would not on C's heap.
pub fn map_zeroed(len: usize) -> Result<NonNull<u8>, Error> {
    // SAFETY: a new mapping at an address of the kernel's choice disturbs nothing.
    let start = unsafe { map(None, len, libc::PROT_READ | libc::PROT_WRITE, None) }.map_err(|_| Error::NoMemory)?;
    extras::advise_huge_pages(start, len);
    Ok(start)
}

/// # Safety
/// The range is from [`map_zeroed`], and is not used again.
pub unsafe fn unmap(start: NonNull<u8>, len: usize) {
    // SAFETY: the range is a mapping of ours, and the caller gives it up.
    let result = unsafe { libc::munmap(start.as_ptr().cast(), len) };
    debug_assert_eq!(result, 0);
}

/// # Safety
/// If there is a place `at`, its pages are ours to replace.
unsafe fn map(
    at: Option<NonNull<u8>>,
    len: usize,
    protection: c_int,
    file: Option<&File>,
) -> Result<NonNull<u8>, Error> {
    let (flags, descriptor) =
        file.map_or((libc::MAP_PRIVATE | libc::MAP_ANON, -1), |file| (libc::MAP_SHARED, file.descriptor.as_raw_fd()));
    let (at, fixed) = at.map_or((ptr::null_mut(), 0), |at| (at.as_ptr().cast(), libc::MAP_FIXED));
    // SAFETY: the new pages go where the kernel likes, or replace pages that the caller gives up.
    let start = unsafe { libc::mmap(at, len, protection, flags | fixed, descriptor, 0) };
    NonNull::new(start.cast()).filter(|_| start != libc::MAP_FAILED).ok_or(Error::System(errno::errno().0))
}

/// What lies in the page before a mapped file.
#[derive(Default)]
struct Kept {
    /// The file stays open where the mapping alone would not keep its lock.
    file: Option<File>,
    closing: Option<Closing>,
}

impl Kept {
    /// A program that has closed all its descriptors may have given the number to another file.
    fn still_has(file: &File) -> bool {
        let mut again = ManuallyDrop::new(File { position: 0, ..*file });
        again.len_now().is_ok() && again.identity() == file.identity()
    }
}

impl File {
    /// Maps the first `len` bytes, after a page of ours.
    pub fn map(self, len: usize, writable: bool, closing: Option<Closing>) -> Result<NonNull<u8>, Error> {
        let (page, protection) = (page_size(), libc::PROT_READ | if writable { libc::PROT_WRITE } else { 0 });
        let total = len.checked_add(page).ok_or(Error::TooLarge)?;
        // SAFETY: the pages that are replaced were just reserved, and the first of them has room for what is kept.
        unsafe {
            let base = map(None, total, libc::PROT_NONE, None)?;
            let mapped = map(Some(base), page, libc::PROT_READ | libc::PROT_WRITE, None)
                .and_then(|_| map(Some(base.add(page)), len, protection, Some(&self)))
                .inspect_err(|_| unmap(base, total))?;
            // On a disk, one changed bit would make a sync write a whole huge page.
            if extras::is_in_memory(&self) || !writable && !self.is_open_live() {
                extras::advise_huge_pages(mapped, len);
            }
            base.cast().write(Kept { file: (!extras::mapping_keeps_locks(&self)).then_some(self), closing });
            Ok(mapped)
        }
    }

    /// Like [`File::map`], but with a private copy, which needs no lock.
    pub fn map_copy(&mut self, len: usize) -> Result<NonNull<u8>, Error> {
        let (page, total) = (page_size(), len.checked_add(page_size()).ok_or(Error::TooLarge)?);
        let base = map_zeroed(total)?;
        // SAFETY: the pages are ours, and the first of them has room for what is kept.
        unsafe {
            base.cast().write(Kept::default());
            self.copy_front(base.add(page), len).map(|()| base.add(page)).inspect_err(|_| unmap(base, total))
        }
    }

    /// Whether a mapping may keep this file open. Mappings leave half of its descriptors to the program.
    pub fn may_stay_open(&self) -> bool {
        extras::mapping_keeps_locks(self)
            || getrlimit(Resource::Nofile).current.is_none_or(|limit| (self.descriptor.as_raw_fd() as u64) < limit / 2)
    }
}

/// # Safety
/// The range is from [`File::map`] or [`File::map_copy`], and is not used again.
pub unsafe fn unmap_file(start: NonNull<u8>, len: usize) {
    let _uncancellable = super::Uncancellable::begin();
    // SAFETY: the caller gives up the range, and the page before it holds what `map` or `map_copy` put there.
    unsafe {
        let base = start.sub(page_size());
        let Kept { file, closing } = base.cast().read();
        match file {
            Some(file) if !Kept::still_has(&file) => core::mem::forget(file),
            file => drop(file),
        }
        unmap(base, page_size() + len);
        closing.into_iter().for_each(Closing::run);
    }
}

/// Writes a part of a mapped file to the disk.
///
/// # Safety
/// The range is from [`File::map`], and stays mapped meanwhile.
pub unsafe fn sync_mapping(start: NonNull<u8>, len: usize) -> Result<(), Error> {
    // SAFETY: the range is mapped, and msync changes no memory. The page before it holds what `map` put there.
    let kept: &Kept = unsafe {
        super::call(|| rustix::mm::msync(start.as_ptr().cast(), len, rustix::mm::MsyncFlags::SYNC))?;
        start.sub(page_size()).cast().as_ref()
    };
    // On macOS only a sync of the file empties the drive's cache.
    kept.file.as_ref().filter(|file| Kept::still_has(file)).map_or(Ok(()), File::sync)
}
