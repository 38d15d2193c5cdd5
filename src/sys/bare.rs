//! A target with no operating system, such as a microcontroller or WebAssembly. Memory comes from
//! Rust's global allocator, whose failure is an error here.

extern crate alloc;

use alloc::alloc::{Layout, alloc, alloc_zeroed, dealloc, realloc};
use core::ffi::CStr;
use core::ptr::NonNull;

pub use libm::log as c_log;

use crate::Error;

/// EAGAIN, as WASI numbers it.
pub const TRY_AGAIN: Error = Error::System(6);

/// The allocator wants a block's layout back, so that lies in front of the block.
const PREFIX: usize = 16;

fn layout_for(size: usize) -> Result<Layout, Error> {
    Layout::from_size_align(size.saturating_add(PREFIX), PREFIX).map_err(|_| Error::NoMemory)
}

/// # Safety
/// `base` is null, or was just allocated with this layout.
unsafe fn after_prefix(base: *mut u8, layout: Layout) -> Result<NonNull<u8>, Error> {
    let base = NonNull::new(base).ok_or(Error::NoMemory)?;
    // SAFETY: the prefix has the room and the alignment.
    unsafe {
        base.cast().write(layout);
        Ok(base.add(PREFIX))
    }
}

pub fn allocate(size: usize, zeroed: bool) -> Result<NonNull<u8>, Error> {
    let layout = layout_for(size)?;
    // SAFETY: the layout is not empty.
    unsafe { after_prefix(if zeroed { alloc_zeroed(layout) } else { alloc(layout) }, layout) }
}

/// # Safety
/// `block` is from [`allocate`]. It stays valid only if this fails.
pub unsafe fn reallocate(block: NonNull<u8>, size: usize) -> Result<NonNull<u8>, Error> {
    let layout = layout_for(size)?;
    // SAFETY: the block is from `allocate`, which put its layout in front of it.
    unsafe { after_prefix(realloc(block.sub(PREFIX).as_ptr(), block.sub(PREFIX).cast().read(), layout.size()), layout) }
}

/// # Safety
/// `block` is from [`allocate`], and is not used again.
pub unsafe fn free(block: NonNull<u8>) {
    // SAFETY: the block is from `allocate`, which put its layout in front of it.
    unsafe { dealloc(block.sub(PREFIX).as_ptr(), block.sub(PREFIX).cast().read()) }
}

pub fn map_zeroed(len: usize) -> Result<NonNull<u8>, Error> {
    allocate(len, true)
}

/// # Safety
/// As for [`free`].
pub unsafe fn unmap(start: NonNull<u8>, _len: usize) {
    // SAFETY: `map_zeroed` took the block from `allocate`.
    unsafe { free(start) }
}

pub fn setting_is(_name: &CStr, _value: &str) -> bool {
    false
}

pub fn process_has_one_thread() -> bool {
    false
}
