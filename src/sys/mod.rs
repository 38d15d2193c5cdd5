//! Every call to the system. `posix` and `windows` offer the same names, and `bare` those that need no file.

#![allow(unsafe_code)]

#[cfg(not(hosted))]
mod bare;
mod buffer;
#[cfg(hosted)]
mod c_library;
#[cfg(hosted)]
mod file;
#[cfg(not(restartable))]
mod no_restart;
#[cfg(hosted)]
mod path;
#[cfg(unix)]
mod posix;
#[cfg(hosted)]
mod save;
#[cfg(windows)]
mod windows;

#[cfg(target_has_atomic = "64")]
pub use core::sync::atomic;

#[cfg(not(hosted))]
pub use bare::*;
pub use buffer::Buffer;
#[cfg(hosted)]
pub use c_library::*;
#[cfg(not(restartable))]
pub use no_restart::*;
#[cfg(not(target_has_atomic = "64"))]
pub use portable_atomic as atomic;
#[cfg(unix)]
pub use posix::*;
#[cfg(hosted)]
pub use save::{Contents, Sink, create_unless_there, save};
#[cfg(windows)]
pub use windows::*;
