//! Every call to the system. `posix` and `windows` offer the same names, and `bare` those that need no file.

#![allow(unsafe_code)]

#[cfg(not(hosted))]
mod bare;
mod buffer;
#[cfg(hosted)]
mod c_library;
#[cfg(hosted)]
mod file;
#[cfg(hosted)]
mod path;
#[cfg(unix)]
mod posix;
#[cfg(windows)]
mod windows;

#[cfg(target_has_atomic = "64")]
pub use core::sync::atomic;

#[cfg(not(hosted))]
pub use bare::*;
pub use buffer::Buffer;
#[cfg(hosted)]
pub use c_library::*;
#[cfg(hosted)]
pub use path::Closing;
#[cfg(not(target_has_atomic = "64"))]
pub use portable_atomic as atomic;
#[cfg(unix)]
pub use posix::*;
#[cfg(windows)]
pub use windows::*;
