//! The calls that go to the C library by their own names. On a 32-bit CPU, glibc's usual names cut offsets and
//! inode numbers to 32 bits. rustix has them too, but looks up symbols in them, which a signal handler must not.

#[cfg(not(all(target_os = "linux", target_env = "gnu", target_pointer_width = "32")))]
pub use libc::{fstat, lstat, open, stat};
#[cfg(all(target_os = "linux", target_env = "gnu", target_pointer_width = "32"))]
pub use libc::{fstat64 as fstat, lstat64 as lstat, open64 as open, stat64 as stat};
