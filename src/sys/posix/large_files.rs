//! The calls that take a file's offsets or inode number. With glibc on a 32-bit CPU, their usual
//! names cut those to 32 bits.

#[cfg(not(all(target_os = "linux", target_env = "gnu", target_pointer_width = "32")))]
pub use libc::{RLIM_INFINITY, fstat, ftruncate, getrlimit, lseek, lstat, open, rlimit, stat};
#[cfg(all(target_os = "linux", target_env = "gnu", target_pointer_width = "32"))]
pub use libc::{
    RLIM64_INFINITY as RLIM_INFINITY, fstat64 as fstat, ftruncate64 as ftruncate, getrlimit64 as getrlimit,
    lseek64 as lseek, lstat64 as lstat, open64 as open, rlimit64 as rlimit, stat64 as stat,
};
