//! Every way in which a call can fail.

use std::ffi::CStr;
use std::{fmt, io};

/// The cause of a failed call. A call that fails has changed nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// Entries, error, bits or hashes lie outside their range.
    OutOfRange,
    /// The lengths given for a batch overflow or do not fit each other.
    BadLength,
    /// The allocator refused.
    NoMemory,
    /// This kind of filter cannot do that: only counting ones remove, and classic ones take no seed.
    WrongKind,
    /// The two filters differ in kind, size or seed.
    Mismatch,
    /// Too few parameters were given to work out the rest.
    Underspecified,
    /// The given bits and hashes cannot hold the given entries at the given error.
    Contradiction,
    /// No filter of this kind delivers so small an error for so many entries.
    Unreachable,
    /// The request is past the limits of the kind.
    TooLarge,
    /// The caller's buffer is too small.
    BufferTooSmall,
    /// The stored filter is cut short.
    Truncated,
    /// The stored filter fails its checksum, or its header is impossible.
    Damaged,
    /// The bytes are not a stored filter.
    NotAFilter,
    /// libbloom wrote the file on a platform with another word size or byte order.
    ForeignPlatform,
    /// The format version is not one that this release reads.
    UnknownVersion,
    /// A system call failed with this `errno`.
    System(i32),
}

impl Error {
    pub(crate) fn message(self) -> &'static CStr {
        match self {
            Self::OutOfRange => c"a parameter is out of range: entries >= 1, 0 < error < 1, hashes <= 255 and, unless classic, a multiple of 8",
            Self::BadLength => c"the lengths of the batch overflow or do not fit each other",
            Self::NoMemory => c"out of memory",
            Self::WrongKind => c"wrong kind of filter: only counting ones remove, and classic ones take no seed",
            Self::Mismatch => c"the filters differ in kind, size or seed",
            Self::Underspecified => c"too few parameters: give two of entries, error and bits, or bits and hashes",
            Self::Contradiction => c"the parameters contradict each other: these bits and hashes cannot hold these entries at this error",
            Self::Unreachable => c"this kind of filter cannot deliver so small an error for so many entries",
            Self::TooLarge => c"the request is past the size limit of this kind of filter",
            Self::BufferTooSmall => c"the buffer is too small",
            Self::Truncated => c"the stored filter is cut short",
            Self::Damaged => c"the stored filter is damaged",
            Self::NotAFilter => c"not a stored filter",
            Self::ForeignPlatform => c"a libbloom file from a platform with another word size or byte order",
            Self::UnknownVersion => c"the stored filter has a newer or unknown format version",
            Self::System(_) => c"a system call failed: see errno",
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::System(errno) => io::Error::from_raw_os_error(errno).fmt(formatter),
            other => formatter.write_str(&other.message().to_string_lossy()),
        }
    }
}

impl std::error::Error for Error {}

impl From<rustix::io::Errno> for Error {
    fn from(errno: rustix::io::Errno) -> Self {
        Self::System(errno.raw_os_error())
    }
}

/// Except for [`Error::System`], [`io::Error::downcast`] gives the cause back.
impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        let kind = match error {
            Error::System(errno) => return Self::from_raw_os_error(errno),
            Error::NoMemory => io::ErrorKind::OutOfMemory,
            Error::Truncated => io::ErrorKind::UnexpectedEof,
            _ => io::ErrorKind::InvalidData,
        };
        Self::new(kind, error)
    }
}
