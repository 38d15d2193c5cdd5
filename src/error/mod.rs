//! Every way in which a call can fail.

use core::fmt;

macro_rules! errors {
    ($($name:ident $(($detail:ty))?, $c_name:ident, $code:literal, $text:literal;)*) => {
        /// The cause of a failed call. Such a call has changed no filter, but a failed save or write may
        /// have left a part of one in its target, which no load accepts.
        ///
        /// `NotReady`, `Null` and `ReadOnly` arise only in C; Rust's types rule them out.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum Error {
            $(#[doc = $text] $name $(($detail))?,)*
        }

        impl Error {
            /// The C interface's code.
            pub(crate) fn code(self) -> i32 {
                match self {
                    $(Self::$name { .. } => $code,)*
                }
            }

            /// The text of a code, with a NUL at its end.
            pub(crate) fn text_of(code: i32) -> &'static str {
                match code {
                    0.. => "success\0",
                    $($code => concat!($text, "\0"),)*
                    _ => "unknown error code\0",
                }
            }
        }
    };
}
include!("table.rs");

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            #[cfg(feature = "std")]
            Self::System(errno) => std::io::Error::from_raw_os_error(errno).fmt(formatter),
            other => formatter.write_str(Self::text_of(other.code()).trim_end_matches('\0')),
        }
    }
}

impl core::error::Error for Error {}

/// Except for [`Error::System`], [`std::io::Error::downcast`] gives the cause back.
#[cfg(feature = "std")]
impl From<Error> for std::io::Error {
    fn from(error: Error) -> Self {
        let kind = match error {
            Error::System(errno) => return Self::from_raw_os_error(errno),
            Error::NoMemory => std::io::ErrorKind::OutOfMemory,
            Error::Truncated => std::io::ErrorKind::UnexpectedEof,
            _ => std::io::ErrorKind::InvalidData,
        };
        Self::new(kind, error)
    }
}

/// Stands where an invariant is broken. Tests stop there. A release must not abort its host, so it
/// goes on with `fallback`, which is chosen to lose no key.
#[inline(always)]
#[track_caller]
pub fn impossible<T>(fallback: T) -> T {
    debug_assert!(false, "a broken invariant");
    fallback
}
