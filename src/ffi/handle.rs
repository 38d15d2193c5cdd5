//! `struct bloom`, and the way from it to a [`Filter`] and back.
//!
//! Programs copy the struct and build classic ones by hand, so each call reads it afresh. `ready` is
//! the one private field that all of them set, and therefore holds the [`Tag`].

use core::ffi::{c_uchar, c_uint};
use core::hint::assert_unchecked;
use core::mem::{ManuallyDrop, offset_of};
use core::ptr::NonNull;

use super::tag::Tag;
use crate::array::{Memory, Owner, ReadOnly, Sharing, Writable};
use crate::error::impossible;
use crate::kind::{Layout, Parts, with_layout};
use crate::plan::{Version, saturated};
use crate::simd::shared;
use crate::storage::native;
use crate::{Error, Filter, Kind, Plan, kind};

/// The header makes these `unsigned long` where that has 64 bits, and `unsigned long long` elsewhere, as Debian does.
type BITS_T = u64;
type BYTES_T = u64;

/// One filter. The caller provides the struct, and an init or load call fills it.
/// The first five fields may be read at any time; the others belong to the library. They describe the filter
/// as it was made, also after it has grown and been loaded again. `bloomx_stats` gives its size now.
#[repr(C)]
pub struct bloom {
    /// The capacity in keys.
    pub entries: c_uint,
    /// The size of the array in bits, without a counting filter's spill table.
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

/// The byte of padding after `minor` has this value in a filter that no checksum vouched for.
const UNVERIFIED: u8 = 0xa5;
const UNVERIFIED_AT: usize = offset_of!(bloom, minor) + 1;

/// Tells the calls that write from those that only read.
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
/// `handle` is NULL or valid, and so is the array that a ready one points to.
#[inline]
pub unsafe fn to_read<'a>(handle: *const bloom) -> Result<Lent<'a, ReadOnly>, Error> {
    // SAFETY: this function has the requirements of that one.
    unsafe { lend_any(handle) }
}

/// Like [`to_read`], and the filter also knows whether it was verified.
///
/// # Safety
/// As for [`to_read`].
pub unsafe fn to_inspect<'a>(handle: *const bloom) -> Result<Lent<'a, ReadOnly>, Error> {
    // SAFETY: this function has the requirements of that one, which refuses NULL.
    let (Filter { plan, memory }, verified) =
        unsafe { (ManuallyDrop::into_inner(to_read(handle)?), (*handle).is_verified()) };
    Ok(ManuallyDrop::new(Filter { plan, memory: memory.with_verified(verified) }))
}

/// # Safety
/// As for [`to_read`].
#[inline]
pub unsafe fn to_write<'a>(handle: *const bloom) -> Result<Lent<'a, Writable>, Error> {
    // SAFETY: this function has the requirements of that one.
    unsafe { lend_any(handle) }
}

/// Like [`to_write`], for a call that only a window has and that may come with every key. It inlines whole.
///
/// # Safety
/// As for [`to_read`].
#[inline(always)]
pub unsafe fn to_write_window<'a>(handle: *const bloom) -> Result<Lent<'a, Writable>, Error> {
    // SAFETY: the handle is valid unless it is NULL, and it has told its own tag and kind.
    unsafe {
        let handle = handle.as_ref().ok_or(Error::Null)?;
        match handle.identify().ok_or(Error::NotReady)? {
            (Kind::Window, _) => handle.lend(Tag(handle.ready), Kind::Window, Version::Two),
            _ => Err(Error::WrongKind),
        }
    }
}

/// # Safety
/// As for [`to_read`].
#[inline]
unsafe fn lend_any<'a, A: Access>(handle: *const bloom) -> Result<Lent<'a, A>, Error> {
    // SAFETY: the handle is valid unless it is NULL, and it has told its own tag, kind and version.
    unsafe {
        let handle = handle.as_ref().ok_or(Error::Null)?;
        let (kind, version) = handle.identify().ok_or(Error::NotReady)?;
        handle.lend(Tag(handle.ready), kind, version)
    }
}

impl bloom {
    /// Zeroes the padding too, as programs that compare or store whole structs expect.
    ///
    /// # Safety
    /// `handle` is valid for writes.
    #[inline]
    pub(super) unsafe fn zero<'a>(handle: NonNull<Self>) -> &'a mut Self {
        // SAFETY: the struct is writable, and all zeros is a valid value of it.
        unsafe {
            handle.write_bytes(0, 1);
            &mut *handle.as_ptr()
        }
    }

    /// Takes over a writable filter.
    #[inline]
    pub(super) fn hold(&mut self, filter: Filter<'_>) {
        let owner = filter.memory.owner();
        let promised = if filter.memory.sharing() == Sharing::Nobody { Tag::ONE_WRITER } else { 0 };
        self.describe(filter, if owner == Owner::Mapping { Tag::LIVE } else { promised });
        if owner == Owner::Heap {
            self.mark_as_private();
        }
    }

    /// Takes over a view.
    pub(super) fn hold_view(&mut self, view: Filter<'_, ReadOnly>) {
        self.describe(view, Tag::READ_ONLY);
    }

    #[inline]
    fn describe<A>(&mut self, filter: Filter<'_, A>, flags: u8) {
        let Filter { plan, memory } = &*ManuallyDrop::new(filter);
        let plan = plan.with_bytes(with_layout!(plan, |L| L::first_bytes(Parts::of(plan, memory))));
        let borrowed = if memory.owner() == Owner::Caller { Tag::BORROWED } else { 0 };
        self.entries = plan.entries.try_into().unwrap_or(c_uint::MAX);
        (self.bits, self.bytes, self.hashes) = (plan.bits, plan.bytes as u64, plan.hashes);
        (self.error, self.bpe) = (plan.error, plan.bits_per_entry);
        [self.major, self.minor] = plan.libbloom_version;
        self.ready = Tag::new(plan.kind, plan.version, flags | borrowed).0;
        self.bf = memory.start().as_ptr();
        // SAFETY: the byte is padding inside the struct.
        unsafe {
            NonNull::from(self).byte_add(UNVERIFIED_AT).cast().write(if memory.is_verified() { 0 } else { UNVERIFIED })
        }
    }

    /// Only two calls ask, so [`bloom::lend`] leaves this out.
    pub(super) fn is_verified(&self) -> bool {
        // SAFETY: the four bytes from `ready` on lie in the struct. The load is in assembly, so they need not be initialised.
        let word =
            unsafe { shared::load_lane(NonNull::from(self).byte_add(offset_of!(Self, ready)).cast().as_ptr(), 0) };
        word.to_le_bytes()[3] != UNVERIFIED
    }

    /// A program may point a classic filter's `bf` at memory that it shares with other processes. So an array
    /// counts as private only while the seven bytes of padding after `hashes` hold its address.
    #[inline]
    fn mark_as_private(&mut self) {
        if usize::BITS == 64 {
            let word = self.private_mark() | u64::from(self.hashes);
            // SAFETY: with 64-bit pointers, `hashes` and its padding are eight aligned bytes of the struct.
            unsafe { NonNull::from(self).byte_add(offset_of!(Self, hashes)).cast().write(word) }
        }
    }

    #[inline(always)]
    fn is_marked_as_private(&self) -> bool {
        let word = NonNull::from(self).as_ptr().cast::<u8>().wrapping_add(offset_of!(Self, hashes));
        // SAFETY: as in `mark_as_private`. The load is in assembly, so the padding need not be initialised.
        usize::BITS == 64 && unsafe { shared::load_acquire(word) } ^ self.private_mark() < 256
    }

    #[inline(always)]
    fn private_mark(&self) -> u64 {
        (self.bf.addr() as u64) << 8
    }

    /// Releases the array, whatever the other fields say.
    ///
    /// # Safety
    /// See [`super`].
    #[inline]
    pub(super) unsafe fn release(&mut self) {
        let tag = Tag(self.ready);
        // The caller may have unmapped its own memory already, with the header in it.
        if tag.owner() != Owner::Caller {
            // SAFETY: the array is ours and valid, the tag names its owner, and the struct forgets it below.
            unsafe {
                if let (Some((kind, version)), Some(start)) = (self.identify(), NonNull::new(self.bf)) {
                    let len = self.plan(start, kind, version).bytes;
                    drop(Memory::<ReadOnly>::from_raw(start, len, 0, tag.owner(), tag.sharing()));
                }
            }
        }
        if core::mem::take(&mut self.ready) != 0 {
            self.bf = core::ptr::null_mut();
        }
    }

    /// The kind and the version, or `None` if the filter is not ready.
    ///
    /// # Safety
    /// The array that a ready struct points to is valid.
    #[inline(always)]
    pub(super) unsafe fn identify(&self) -> Option<(Kind, Version)> {
        let start = NonNull::new(self.bf).filter(|_| self.ready != 0)?;
        if let Some(kind) = Tag(self.ready).kind() {
            return Some((kind, Version::Two));
        }
        // SAFETY: such a tag means that a header lies before the array, and none is shorter than version 1's.
        // Where that has its magic, later versions have secrets, whose bytes never make it up.
        let (version, fields) = unsafe {
            let is_old = fields_before(start, Version::One).magic == native::MAGIC;
            if is_old {
                (Version::One, fields_before(start, Version::One))
            } else {
                (Version::Two, fields_before(start, Version::Two))
            }
        };
        fields.kind().or_else(|| impossible(None)).map(|kind| (kind, version))
    }

    /// A classic filter is what the fields say now. Any other is what the header in front of its
    /// array says, so a program that writes to the public fields cannot move a probe out of bounds.
    ///
    /// # Safety
    /// `start` is the array of a filter of this kind and version.
    #[inline(always)]
    unsafe fn plan(&self, start: NonNull<u8>, kind: Kind, version: Version) -> Plan {
        if kind == Kind::Classic {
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
        // SAFETY: such a filter has a header, which was written from a plan that fits or has been verified.
        unsafe {
            let fields = fields_before(start, version);
            let plan = fields.plan_as(kind, version);
            // Telling LLVM the size of a block spares each call its test of the array.
            let (unit, len) = match (kind, version) {
                (Kind::Counting, Version::Two) => (128, plan.bytes.unchecked_sub(fields.extra() as usize)),
                _ => (32, plan.bytes),
            };
            assert_unchecked(len <= plan.bytes);
            assert_unchecked(len != 0);
            assert_unchecked(len.is_multiple_of(unit));
            plan
        }
    }

    /// Where the arguments are constants, so is all that follows from them.
    ///
    /// # Safety
    /// The struct is ready, its array is valid unless it is NULL, and the arguments are true of it.
    #[inline(always)]
    pub(super) unsafe fn lend<'a, A: Access>(
        &self,
        tag: Tag,
        kind: Kind,
        version: Version,
    ) -> Result<Lent<'a, A>, Error> {
        let start = NonNull::new(self.bf).ok_or(Error::NotReady)?;
        // SAFETY: the caller has told the kind and the version.
        let plan = unsafe { self.plan(start, kind, version) };
        if A::WRITES && !tag.is_writable() {
            return Err(Error::ReadOnly);
        } else if !plan.is_native() && !kind::fits(&plan) {
            return Err(Error::NotReady);
        }
        let frame_len = if plan.is_native() { native::header_len(version) } else { 0 };
        let sharing = match tag.sharing() {
            Sharing::Threads if A::WRITES && !plan.is_native() && !self.is_marked_as_private() => Sharing::Processes,
            sharing => sharing,
        };
        // SAFETY: a ready struct points to that many bytes, and the tag tells who owns them and who may write.
        let memory = unsafe { Memory::from_raw(start, plan.bytes, frame_len, tag.owner(), sharing) };
        Ok(ManuallyDrop::new(Filter { plan, memory }))
    }
}

/// # Safety
/// The bytes of a header of this version lie before `array`.
#[inline(always)]
unsafe fn fields_before<'a>(array: NonNull<u8>, version: Version) -> &'a native::Fields {
    // SAFETY: the fields start the header, take any bytes at any address, and never change.
    unsafe { array.sub(native::header_len(version)).cast().as_ref() }
}
