//! Error codes and their texts.

use std::ffi::{CStr, c_char, c_int};

use crate::Error;
use crate::ffi::handle::Unusable;
use crate::ffi::set_errno;

/// The filter was never initialised, or has been freed.
pub const BLOOMX_ENOTREADY: c_int = -1;
/// A pointer is NULL, or a file name is empty.
pub const BLOOMX_ENULL: c_int = -2;
/// A parameter is out of range, or a kind, flag or reserved field is unknown.
pub const BLOOMX_ERANGE: c_int = -3;
/// A length overflows.
pub const BLOOMX_ELENGTH: c_int = -4;
/// The allocator refused.
pub const BLOOMX_ENOMEM: c_int = -5;
/// Only counting filters remove, and classic ones take no seed.
pub const BLOOMX_EKIND: c_int = -6;
/// The filter is a view or a mapped file.
pub const BLOOMX_EREADONLY: c_int = -7;
/// The two filters differ in kind, size or seed.
pub const BLOOMX_EMISMATCH: c_int = -8;
/// Too few parameters are given to work out the rest.
pub const BLOOMX_EUNDERSPECIFIED: c_int = -9;
/// The given bits and hashes cannot hold the given entries at the given error.
pub const BLOOMX_ECONTRADICTION: c_int = -10;
/// No filter of this kind delivers so small an error for so many entries.
pub const BLOOMX_EUNREACHABLE: c_int = -11;
/// The request is past 2^50 bits, or past 2^32 - 1 entries for a classic filter.
pub const BLOOMX_ETOOLARGE: c_int = -12;
/// The caller's memory is too small.
pub const BLOOMX_ESPACE: c_int = -13;
/// The stored filter is cut short.
pub const BLOOMX_ETRUNCATED: c_int = -14;
/// The stored filter fails its checksum, or its header is impossible.
pub const BLOOMX_EDAMAGED: c_int = -15;
/// The bytes are not a stored filter.
pub const BLOOMX_ENOTFILTER: c_int = -16;
/// libbloom wrote the file on a platform with another word size or byte order.
pub const BLOOMX_EPLATFORM: c_int = -17;
/// The stored filter has a newer or unknown format version.
pub const BLOOMX_EVERSION: c_int = -18;
/// A system call failed; `errno` tells why.
pub const BLOOMX_ESYSTEM: c_int = -19;

/// One of the codes above.
pub(super) struct Failure(pub c_int);

/// Writes the pairing once, for both directions.
macro_rules! pair_codes_with_errors {
    ($($code:ident: $error:ident $(($example:expr))?,)*) => {
        impl From<Error> for Failure {
            fn from(error: Error) -> Self {
                set_errno(error);
                Self(match error {
                    $(Error::$error { .. } => $code,)*
                })
            }
        }

        fn error_of(code: c_int) -> Option<Error> {
            match code {
                $($code => Some(Error::$error $(($example))?),)*
                _ => None,
            }
        }
    };
}

pair_codes_with_errors! {
    BLOOMX_ERANGE: OutOfRange,
    BLOOMX_ELENGTH: BadLength,
    BLOOMX_ENOMEM: NoMemory,
    BLOOMX_EKIND: WrongKind,
    BLOOMX_EMISMATCH: Mismatch,
    BLOOMX_EUNDERSPECIFIED: Underspecified,
    BLOOMX_ECONTRADICTION: Contradiction,
    BLOOMX_EUNREACHABLE: Unreachable,
    BLOOMX_ETOOLARGE: TooLarge,
    BLOOMX_ESPACE: BufferTooSmall,
    BLOOMX_ETRUNCATED: Truncated,
    BLOOMX_EDAMAGED: Damaged,
    BLOOMX_ENOTFILTER: NotAFilter,
    BLOOMX_EPLATFORM: ForeignPlatform,
    BLOOMX_EVERSION: UnknownVersion,
    BLOOMX_ESYSTEM: System(0),
}

impl From<Unusable> for Failure {
    fn from(why: Unusable) -> Self {
        Self(match why {
            Unusable::Null => BLOOMX_ENULL,
            Unusable::NotReady => BLOOMX_ENOTREADY,
            Unusable::ReadOnly => BLOOMX_EREADONLY,
        })
    }
}

/// Returns a static text for any value that a `bloomx_` call returned.
#[unsafe(no_mangle)]
pub extern "C" fn bloomx_strerror(code: c_int) -> *const c_char {
    let text = match code {
        0.. => c"success",
        BLOOMX_ENOTREADY => c"the filter is not initialised",
        BLOOMX_ENULL => c"a pointer is NULL, or a file name is empty",
        BLOOMX_EREADONLY => c"the filter is read-only",
        _ => error_of(code).map_or(c"unknown error code", Error::message),
    };
    text.as_ptr()
}

/// Returns the version of libbloom-rs, such as "0.1.0".
#[unsafe(no_mangle)]
pub extern "C" fn bloomx_version() -> *const c_char {
    CStr::from_bytes_with_nul(concat!(env!("CARGO_PKG_VERSION"), "\0").as_bytes()).unwrap_or_default().as_ptr()
}
