//! `struct bloom`, and the way from it to a [`Filter`] and back.
//!
//! Programs copy the struct and build classic ones by hand, so each call reads it afresh. `ready` is
//! the one private field that all of them set, and therefore holds the [`Tag`].

use core::ffi::{c_uchar, c_uint};
use core::hint::assert_unchecked;
use core::mem::{ManuallyDrop, offset_of};
use core::ptr::NonNull;

use super::tag::Tag;
use crate::array::{Memory, Owner, ReadOnly, Sharing, Writable, own_arrays};
use crate::error::impossible;
use crate::format::native;
use crate::plan::{Version, saturated};
use crate::{Error, Filter, Kind, Plan};

/// The header makes these `unsigned long` where that has 64 bits, and `unsigned long long` elsewhere, as Debian does.
type BITS_T = u64;
type BYTES_T = u64;

/// One filter. The caller provides the struct, and an init or load call fills it.
/// The first five fields may be read at any time; the others belong to the library.
#[repr(C)]
pub struct bloom {
    /// The capacity in keys.
    pub entries: c_uint,
    /// The size of the array in bits.
    pub bits: BITS_T,
    /// The size of the array in bytes.
    pub bytes: BYTES_T,
    /// How many bits a key sets.
    pub hashes: c_uchar,
    /// The false-positive rate that was asked for.
    pub error: f64,
    pub ready: c_uchar,
    pub major: c_uchar,
    pub minor: c_uchar,
    pub bpe: f64,
    pub bf: *mut c_uchar,
}

// 32-bit x86 Linux packs it into 48 bytes.
#[cfg(not(target_arch = "x86"))]
const _: () = {
    assert!(size_of::<bloom>() == 64);
    assert!(offset_of!(bloom, entries) == 0 && offset_of!(bloom, bits) == 8 && offset_of!(bloom, bytes) == 16);
    assert!(offset_of!(bloom, hashes) == 24 && offset_of!(bloom, error) == 32 && offset_of!(bloom, ready) == 40);
    assert!(offset_of!(bloom, major) == 41 && offset_of!(bloom, minor) == 42);
    assert!(offset_of!(bloom, bpe) == 48 && offset_of!(bloom, bf) == 56);
};

/// Only a call that writes needs to know who shares the array.
pub trait Access {
    const WRITES: bool;
}

impl Access for ReadOnly {
    const WRITES: bool = false;
}

impl Access for Writable {
    const WRITES: bool = true;
}

/// A filter that stays the property of its struct.
pub type Lent<'a, A> = ManuallyDrop<Filter<'a, A>>;

/// # Safety
/// See [`super`].
#[inline]
pub unsafe fn to_read<'a>(handle: *const bloom) -> Result<Lent<'a, ReadOnly>, Error> {
    // SAFETY: the caller's promise.
    unsafe { handle.as_ref().ok_or(Error::Null).and_then(|handle| handle.lend(Tag(handle.ready))) }
}

/// # Safety
/// See [`super`].
#[inline]
pub unsafe fn to_write<'a>(handle: *const bloom) -> Result<Lent<'a, Writable>, Error> {
    // SAFETY: the caller's promise.
    unsafe {
        let handle = handle.as_ref().ok_or(Error::Null)?;
        let tag = Tag(handle.ready);
        if tag.is_writable() { handle.lend(tag) } else { Err(Error::ReadOnly) }
    }
}

impl bloom {
    /// Zeroes the padding too, as programs that compare or store whole structs expect.
    ///
    /// # Safety
    /// `handle` is valid for writes.
    #[inline]
    pub(super) unsafe fn zero<'a>(handle: NonNull<Self>) -> &'a mut Self {
        // SAFETY: the caller's promise; all zeros is a valid struct.
        unsafe {
            handle.write_bytes(0, 1);
            &mut *handle.as_ptr()
        }
    }

    /// Takes over a writable filter.
    #[inline]
    pub(super) fn hold(&mut self, filter: Filter<'_>, one_writer: bool) {
        let flags = if filter.memory.owner() == Owner::Mapping {
            Tag::LIVE
        } else if one_writer {
            Tag::ONE_WRITER
        } else {
            0
        };
        self.describe(filter, flags);
    }

    /// Takes over a view.
    pub(super) fn hold_view(&mut self, view: Filter<'_, ReadOnly>) {
        self.describe(view, Tag::READ_ONLY);
    }

    #[inline]
    fn describe<A>(&mut self, filter: Filter<'_, A>, flags: u8) {
        let Filter { plan, memory } = &*ManuallyDrop::new(filter);
        let borrowed = if memory.owner() == Owner::Caller { Tag::BORROWED } else { 0 };
        self.entries = plan.entries.try_into().unwrap_or(c_uint::MAX);
        (self.bits, self.bytes, self.hashes) = (plan.bits, plan.bytes as u64, plan.hashes);
        (self.error, self.bpe) = (plan.error, plan.bits_per_entry);
        [self.major, self.minor] = plan.libbloom_version;
        self.ready = Tag::new(plan.kind, plan.version, flags | borrowed).0;
        self.bf = memory.start().as_ptr();
    }

    /// Releases the array, whatever the other fields say.
    ///
    /// # Safety
    /// See [`super`].
    #[inline]
    pub(super) unsafe fn release(&mut self) {
        let tag = Tag(core::mem::take(&mut self.ready));
        // The caller may have unmapped its own memory already, with the header in it.
        if tag.0 != 0
            && let Some(start) = NonNull::new(core::mem::take(&mut self.bf))
            && tag.owner() != Owner::Caller
        {
            // SAFETY: the tag names the owner, and the struct no longer points to the array.
            drop(unsafe {
                Memory::<ReadOnly>::from_raw(start, self.plan(tag, start).bytes, 0, tag.owner(), tag.sharing())
            });
        }
    }

    /// A classic filter is what the fields say now. Any other is what the header in front of its
    /// array says, so a program that writes to the public fields cannot move a probe out of bounds.
    ///
    /// # Safety
    /// `tag` is true of the filter, and `start` is its array.
    #[inline(always)]
    unsafe fn plan(&self, tag: Tag, start: NonNull<u8>) -> Plan {
        // SAFETY: any but a classic array has a header before it, and only the caller's promise says which.
        let fields = |version| unsafe { start.sub(native::header_len(version)).cast::<native::Fields>().as_ref() };
        let plan = match tag.kind() {
            Some(Kind::Classic) => {
                return Plan {
                    entries: self.entries.into(),
                    error: self.error,
                    bits: self.bits,
                    bytes: saturated(self.bytes),
                    hashes: self.hashes,
                    libbloom_version: [self.major, self.minor],
                    bits_per_entry: self.bpe,
                    ..Plan::CLASSIC
                };
            }
            Some(kind) => fields(Version::Two).plan_as(kind, Version::Two),
            None => {
                // Version 2 has secrets there, whose bytes never make up the magic.
                let version = if fields(Version::One).magic == native::MAGIC { Version::One } else { Version::Two };
                fields(version).plan_as(fields(version).kind().unwrap_or_else(|| impossible(Kind::Blocked)), version)
            }
        };
        // SAFETY: the header was written from a plan that fits, or a view verified it.
        unsafe {
            assert_unchecked(plan.fits());
            assert_unchecked(plan.bytes != 0);
            assert_unchecked(tag.kind() != Some(Kind::Counting) || plan.bytes.is_multiple_of(128));
        }
        plan
    }

    /// # Safety
    /// See [`super`]. The tag is [`Tag::BY_HEADER`].
    #[inline(always)]
    pub(super) unsafe fn has_generations(&self) -> bool {
        // SAFETY: the caller's promise.
        NonNull::new(self.bf)
            .map(|start| unsafe { self.plan(Tag::BY_HEADER, start) })
            .is_some_and(|plan| plan.version == Version::Two && matches!(plan.kind, Kind::Growing | Kind::Window))
    }

    /// With `tag` a constant, so is all that follows from it.
    ///
    /// # Safety
    /// See [`super`]. `tag` is true of the filter, and allows `A`.
    #[inline(always)]
    pub(super) unsafe fn lend<'a, A: Access>(&self, tag: Tag) -> Result<Lent<'a, A>, Error> {
        let start = NonNull::new(self.bf).filter(|_| tag.0 != 0).ok_or(Error::NotReady)?;
        // SAFETY: the caller's promise.
        let plan = Some(unsafe { self.plan(tag, start) })
            .filter(|plan| plan.is_native() || plan.fits())
            .ok_or(Error::NotReady)?;
        let frame_len = if plan.is_native() { native::header_len(plan.version) } else { 0 };
        let may_be_shared = A::WRITES
            && !plan.is_native()
            && tag.sharing() == Sharing::Threads
            && own_arrays::turns_of(start).is_none();
        let sharing = if may_be_shared { Sharing::Processes } else { tag.sharing() };
        // SAFETY: a ready struct points to that many bytes, and the tag tells the rest.
        let memory = unsafe { Memory::from_raw(start, plan.bytes, frame_len, tag.owner(), sharing) };
        Ok(ManuallyDrop::new(Filter { plan, memory }))
    }
}
