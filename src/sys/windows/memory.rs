//! Memory straight from the system: large arrays, and mapped files.

use core::cell::UnsafeCell;
use core::ptr::{NonNull, null};

use windows_sys::Win32::Foundation::CloseHandle;
use windows_sys::Win32::System::Memory::*;
use windows_sys::Win32::System::Threading::{AcquireSRWLockExclusive, ReleaseSRWLockExclusive, SRWLOCK, SRWLOCK_INIT};

use super::{File, last_error, succeeded};
use crate::Error;
use crate::sys::{Closing, allocate, free};

pub fn map_zeroed(len: usize) -> Result<NonNull<u8>, Error> {
    // SAFETY: new pages at an address of the system's choice disturb nothing.
    NonNull::new(unsafe { VirtualAlloc(null(), len, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE) }.cast())
        .ok_or(Error::NoMemory)
}

/// # Safety
/// The range is from [`map_zeroed`], and is not used again.
pub unsafe fn unmap(start: NonNull<u8>, _len: usize) {
    // SAFETY: the pages are from `VirtualAlloc`, and the caller gives them up.
    let result = unsafe { VirtualFree(start.as_ptr().cast(), 0, MEM_RELEASE) };
    debug_assert_ne!(result, 0);
}

/// A mapped file stays open for its lock, and to be synced. `struct bloom` has no room for the handle.
struct Mapped {
    start: NonNull<u8>,
    file: File,
    closing: Option<Closing>,
    next: Link,
}

type Link = Option<NonNull<Mapped>>;

struct List(UnsafeCell<SRWLOCK>, UnsafeCell<Link>);

// SAFETY: the lock guards the links.
unsafe impl Sync for List {}

static MAPPED: List = List(UnsafeCell::new(SRWLOCK_INIT), UnsafeCell::new(None));

/// Shows `visit` the link to the mapping at `start`, or else the empty one at the end of the list.
fn with_link_to<T>(start: NonNull<u8>, visit: impl FnOnce(&mut Link) -> T) -> T {
    // SAFETY: the lock is held, and each link leads to a block that only its removal frees.
    unsafe {
        AcquireSRWLockExclusive(MAPPED.0.get());
        let mut link = MAPPED.1.get();
        while let Some(mapped) = (*link).filter(|mapped| (*mapped.as_ptr()).start != start) {
            link = &raw mut (*mapped.as_ptr()).next;
        }
        let result = visit(&mut *link);
        ReleaseSRWLockExclusive(MAPPED.0.get());
        result
    }
}

impl File {
    /// Maps the first `len` bytes.
    pub fn map(self, len: usize, writable: bool, closing: Option<Closing>) -> Result<NonNull<u8>, Error> {
        let (protection, access) =
            if writable { (PAGE_READWRITE, FILE_MAP_WRITE) } else { (PAGE_READONLY, FILE_MAP_READ) };
        // SAFETY: a view keeps its section alive, and the block has the size of what is written to it.
        unsafe {
            let section = NonNull::new(CreateFileMappingW(self.handle, null(), protection, 0, 0, null()))
                .ok_or_else(last_error)?;
            let view =
                NonNull::new(MapViewOfFile(section.as_ptr(), access, 0, 0, len).Value.cast()).ok_or_else(last_error);
            CloseHandle(section.as_ptr());
            let start = view?;
            let block = allocate(size_of::<Mapped>(), false).inspect_err(|_| unmap_view(start))?.cast();
            block.write(Mapped { start, file: self, closing, next: None });
            with_link_to(start, |end| *end = Some(block));
            Ok(start)
        }
    }

    /// Like [`File::map`], but with a private copy, which needs no lock.
    pub fn map_copy(&mut self, len: usize) -> Result<NonNull<u8>, Error> {
        let start = map_zeroed(len)?;
        // SAFETY: the pages are ours.
        unsafe { self.copy_front(start, len).map(|()| start).inspect_err(|_| unmap(start, len)) }
    }

    /// A process may have millions of handles.
    pub fn may_stay_open(&self) -> bool {
        true
    }
}

/// # Safety
/// `start` is a view that is not used again.
unsafe fn unmap_view(start: NonNull<u8>) {
    // SAFETY: the caller gives up the view.
    unsafe { UnmapViewOfFile(MEMORY_MAPPED_VIEW_ADDRESS { Value: start.as_ptr().cast() }) };
}

/// # Safety
/// The range is from [`File::map`] or [`File::map_copy`], and is not used again.
pub unsafe fn unmap_file(start: NonNull<u8>, len: usize) {
    // SAFETY: the caller gives up the range. A block that has left the list is ours alone.
    unsafe {
        let Some(block) = with_link_to(start, |link| link.inspect(|block| *link = (*block.as_ptr()).next)) else {
            return unmap(start, len);
        };
        unmap_view(start);
        let Mapped { file, closing, .. } = block.read();
        free(block.cast());
        drop(file);
        closing.into_iter().for_each(Closing::run);
    }
}

/// Writes a mapped file to the disk.
///
/// # Safety
/// The range is from [`File::map`], and stays mapped meanwhile.
pub unsafe fn sync_mapping(start: NonNull<u8>, len: usize) -> Result<(), Error> {
    // SAFETY: a flush changes no memory. The block and its file stay for as long as the mapping does.
    unsafe {
        succeeded(FlushViewOfFile(start.as_ptr().cast(), len))?;
        with_link_to(start, |link| *link).map_or(Ok(()), |block| (*block.as_ptr()).file.sync())
    }
}
