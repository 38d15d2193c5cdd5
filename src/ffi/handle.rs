//! `struct bloom`, and the way from it to a [`Filter`] and back.
//!
//! Programs copy the struct and build classic ones by hand, so each call reads it afresh. `ready` is
//! the one private field that all of them set, and therefore holds the tag.

use std::ffi::{c_uchar, c_uint, c_ulong};
use std::hint::assert_unchecked;
use std::mem::{ManuallyDrop, offset_of};
use std::ptr::NonNull;

use crate::cells::{Memory, Owner, ReadOnly, Sharing, Writable};
use crate::format::native;
use crate::hash::fold::Secret;
use crate::{Filter, Kind, Plan};

/// One filter. The caller provides the struct, and an init or load call fills it.
/// The first five fields may be read at any time; the others belong to the library.
#[repr(C)]
pub struct bloom {
    /// The capacity in keys.
    pub entries: c_uint,
    /// The size of the array in bits.
    pub bits: c_ulong,
    /// The size of the array in bytes.
    pub bytes: c_ulong,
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

const _: () = {
    assert!(size_of::<bloom>() == 64);
    assert!(offset_of!(bloom, entries) == 0 && offset_of!(bloom, bits) == 8 && offset_of!(bloom, bytes) == 16);
    assert!(offset_of!(bloom, hashes) == 24 && offset_of!(bloom, error) == 32 && offset_of!(bloom, ready) == 40);
    assert!(offset_of!(bloom, major) == 41 && offset_of!(bloom, minor) == 42);
    assert!(offset_of!(bloom, bpe) == 48 && offset_of!(bloom, bf) == 56);
};

/// The value of `ready`. 0 is not ready, `100f_ffff` has the flags below, and anything else is
/// libbloom's filter: classic, with a `malloc`'d array that threads may share.
#[derive(Clone, Copy)]
struct Tag(u8);

impl Tag {
    const LIBBLOOM: u8 = 1;
    const MARK_MASK: u8 = 0b1110_0000;
    const MARK: u8 = 0b1000_0000;
    const KIND_MASK: u8 = 0b11;
    const BLOCKED: u8 = 0b01;
    const COUNTING: u8 = 0b10;
    const READ_ONLY: u8 = 1 << 2;
    /// The array is the caller's. If it is read-only and not the caller's, it is a mapping.
    const BORROWED: u8 = 1 << 3;
    const ONE_WRITER: u8 = 1 << 4;

    #[inline(always)]
    fn new(kind: Kind, flags: u8) -> Self {
        Self(match (kind, flags) {
            (Kind::Classic, 0) => Self::LIBBLOOM,
            (Kind::Classic, _) => Self::MARK | flags,
            (Kind::Blocked, _) => Self::MARK | flags | Self::BLOCKED,
            (Kind::Counting, _) => Self::MARK | flags | Self::COUNTING,
        })
    }

    #[inline(always)]
    fn has(self, flag: u8) -> bool {
        self.0 & (Self::MARK_MASK | flag) == Self::MARK | flag
    }

    #[inline(always)]
    fn kind(self) -> Kind {
        match (self.0 & (Self::MARK_MASK | Self::KIND_MASK)) ^ Self::MARK {
            Self::BLOCKED => Kind::Blocked,
            Self::COUNTING => Kind::Counting,
            _ => Kind::Classic,
        }
    }

    #[inline(always)]
    fn owner(self) -> Owner {
        match self.kind() {
            _ if self.has(Self::BORROWED) => Owner::Caller,
            _ if self.has(Self::READ_ONLY) => Owner::Mapping,
            Kind::Classic => Owner::Heap,
            Kind::Blocked | Kind::Counting => Owner::FramedHeap,
        }
    }

    #[inline(always)]
    fn sharing(self) -> Sharing {
        if self.has(Self::ONE_WRITER) {
            Sharing::Nobody
        } else if self.has(Self::BORROWED) {
            Sharing::Processes
        } else {
            Sharing::Threads
        }
    }
}

/// Why a struct cannot serve a call.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unusable {
    Null,
    NotReady,
    ReadOnly,
}

/// A filter that stays the property of its struct.
pub type Lent<'a, A> = ManuallyDrop<Filter<'a, A>>;

/// # Safety
/// See [`super`].
#[inline(always)]
pub unsafe fn to_read<'a>(handle: *const bloom) -> Result<Lent<'a, ReadOnly>, Unusable> {
    // SAFETY: the caller's promise.
    unsafe { handle.as_ref().ok_or(Unusable::Null).and_then(|handle| handle.lend(Tag(handle.ready))) }
}

/// # Safety
/// See [`super`].
#[inline(always)]
pub unsafe fn to_write<'a>(handle: *const bloom) -> Result<Lent<'a, Writable>, Unusable> {
    // SAFETY: the caller's promise.
    unsafe {
        let handle = handle.as_ref().ok_or(Unusable::Null)?;
        let tag = Tag(handle.ready);
        if tag.has(Tag::READ_ONLY) { Err(Unusable::ReadOnly) } else { handle.lend(tag) }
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
        if filter.plan.is_framed() {
            // A view has the stored header in front of its array. This gives the others one too.
            // SAFETY: a framed array has that much room before it. The fields spare its last byte.
            unsafe { filter.memory.start().sub(native::HEADER_BYTES).cast().write(native::fields(&filter.plan)) };
        }
        self.describe(filter, if one_writer { Tag::ONE_WRITER } else { 0 });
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
        (self.bits, self.bytes, self.hashes) = (plan.bits, plan.bytes as c_ulong, plan.hashes);
        (self.error, self.bpe) = (plan.error, plan.bits_per_entry);
        [self.major, self.minor] = plan.version;
        self.ready = Tag::new(plan.kind, flags | borrowed).0;
        self.bf = memory.start().as_ptr();
    }

    /// Releases the array, whatever the other fields say.
    ///
    /// # Safety
    /// See [`super`].
    #[inline]
    pub(super) unsafe fn release(&mut self) {
        let tag = Tag(std::mem::take(&mut self.ready));
        if tag.0 != 0
            && let Some(start) = NonNull::new(std::mem::take(&mut self.bf))
        {
            // SAFETY: the tag names the owner, and the struct no longer points to the array.
            drop(unsafe { Memory::<ReadOnly>::from_raw(start, self.bytes as usize, tag.owner(), tag.sharing()) });
        }
    }

    #[inline(always)]
    pub(super) fn kind(&self) -> Kind {
        Tag(self.ready).kind()
    }

    /// The filter, if it is of this kind. With `kind` a constant, so is all that follows from it.
    ///
    /// # Safety
    /// See [`super`].
    #[inline(always)]
    pub(super) unsafe fn to_read_as<'a>(&self, kind: Kind) -> Option<Lent<'a, ReadOnly>> {
        let (plain, marked) = (Tag::new(kind, 0), self.ready & (Tag::MARK_MASK | Tag::KIND_MASK));
        let matches = marked == plain.0 || (kind == Kind::Classic && marked == Tag::MARK);
        // SAFETY: the caller's promise. Reads do not depend on the flags.
        if matches { unsafe { self.lend(plain) }.ok() } else { None }
    }

    /// Like [`bloom::to_read_as`], for a filter that owns its array.
    ///
    /// # Safety
    /// See [`super`].
    #[inline(always)]
    pub(super) unsafe fn to_write_as<'a>(&self, kind: Kind, one_writer: bool) -> Option<Lent<'a, Writable>> {
        let tag = Tag::new(kind, if one_writer { Tag::ONE_WRITER } else { 0 });
        // SAFETY: the caller's promise.
        if self.ready == tag.0 { unsafe { self.lend(tag) }.ok() } else { None }
    }

    /// # Safety
    /// See [`super`]. `tag` is true of the filter, and allows `A`.
    #[inline(always)]
    unsafe fn lend<'a, A>(&self, tag: Tag) -> Result<Lent<'a, A>, Unusable> {
        let kind = tag.kind();
        // SAFETY: only this library builds the other kinds, and programs leave their fields alone.
        unsafe { assert_unchecked(kind == Kind::Classic || !self.bf.is_null()) };
        let start = NonNull::new(self.bf).filter(|_| tag.0 != 0).ok_or(Unusable::NotReady)?;
        let (entries, secret) = if kind == Kind::Classic {
            (self.entries.into(), Secret::NONE)
        } else {
            // SAFETY: see `hold`.
            native::entries_and_secret(unsafe { start.sub(native::HEADER_BYTES).cast::<native::Fields>().as_ref() })
        };
        let plan = Plan {
            kind,
            entries,
            error: self.error,
            bits: self.bits,
            bytes: self.bytes as usize,
            hashes: self.hashes,
            secret,
            version: [self.major, self.minor],
            bits_per_entry: self.bpe,
        };
        if kind != Kind::Classic {
            // SAFETY: as for `bf`.
            unsafe { assert_unchecked(plan.is_sound()) };
        } else if !plan.is_sound() {
            return Err(Unusable::NotReady);
        }
        // SAFETY: a ready struct points to `bytes` bytes, and the tag tells the rest.
        let memory = unsafe { Memory::from_raw(start, plan.bytes, tag.owner(), tag.sharing()) };
        Ok(ManuallyDrop::new(Filter { plan, memory }))
    }
}
