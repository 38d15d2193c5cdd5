//! What `struct bloom` says about its kind and its array.

use crate::Kind;
use crate::array::{Owner, Sharing};
use crate::plan::Version;

/// The value of `ready`. 0 is not ready, `100f_ffff` has the flags below, and anything else is
/// libbloom's filter: classic, with a `malloc`'d array that threads may share.
#[derive(Clone, Copy, PartialEq)]
pub struct Tag(pub u8);

impl Tag {
    const LIBBLOOM: u8 = 1;
    const MARK_MASK: u8 = 0b1110_0000;
    const MARK: u8 = 0b1000_0000;
    const LAYOUT_MASK: u8 = 0b11;
    const BLOCKED: u8 = 0b01;
    const COUNTING: u8 = 0b10;
    /// The header in front of the array tells the kind and the version.
    const SEE_HEADER: u8 = 0b11;
    pub const READ_ONLY: u8 = 1 << 2;
    /// The array is the caller's. If it is read-only and not the caller's, it is a mapping.
    pub const BORROWED: u8 = 1 << 3;
    pub const ONE_WRITER: u8 = 1 << 4;
    /// A view has no writer, so these two together are free to mean a filter that lives in its file.
    pub const LIVE: u8 = Self::READ_ONLY | Self::ONE_WRITER;

    #[inline(always)]
    pub fn new(kind: Kind, version: Version, flags: u8) -> Self {
        Self(match (kind, version) {
            (Kind::Classic, _) if flags == 0 => Self::LIBBLOOM,
            (Kind::Classic, _) => Self::MARK | flags,
            (Kind::Blocked, Version::Two) => Self::MARK | flags | Self::BLOCKED,
            (Kind::Counting, Version::Two) => Self::MARK | flags | Self::COUNTING,
            (Kind::Growing | Kind::Window, _) | (_, Version::One) => Self::MARK | flags | Self::SEE_HEADER,
        })
    }

    /// For a ready, writable filter that is not live.
    pub fn with_one_writer(self, promised: bool) -> Self {
        let others = if self.has(0) { self.0 & !Self::ONE_WRITER } else { Self::MARK };
        Self(match (promised, others) {
            (true, _) => others | Self::ONE_WRITER,
            (false, Self::MARK) => Self::LIBBLOOM,
            (false, _) => others,
        })
    }

    #[inline(always)]
    pub fn has(self, flag: u8) -> bool {
        self.0 & (Self::MARK_MASK | flag) == Self::MARK | flag
    }

    #[inline(always)]
    pub fn is_writable(self) -> bool {
        !self.has(Self::READ_ONLY) || self.has(Self::LIVE)
    }

    /// `None` if only the header tells.
    #[inline(always)]
    pub fn kind(self) -> Option<Kind> {
        match (self.0 & (Self::MARK_MASK | Self::LAYOUT_MASK)) ^ Self::MARK {
            Self::BLOCKED => Some(Kind::Blocked),
            Self::COUNTING => Some(Kind::Counting),
            Self::SEE_HEADER => None,
            _ => Some(Kind::Classic),
        }
    }

    #[inline(always)]
    pub fn owner(self) -> Owner {
        match self.kind() {
            _ if self.has(Self::BORROWED) => Owner::Caller,
            _ if self.has(Self::READ_ONLY) => Owner::Mapping,
            Some(Kind::Classic) => Owner::Heap,
            _ => Owner::FramedHeap,
        }
    }

    #[inline(always)]
    pub fn sharing(self) -> Sharing {
        if self.has(Self::LIVE) {
            Sharing::Processes
        } else if self.has(Self::ONE_WRITER) {
            Sharing::Nobody
        } else if self.has(Self::BORROWED) {
            Sharing::Processes
        } else {
            Sharing::Threads
        }
    }
}
