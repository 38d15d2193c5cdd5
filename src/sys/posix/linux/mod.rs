//! What Linux has beyond POSIX.

/// The address of a symbol, or null where the C library lacks it. Stable Rust cannot declare a weak one.
#[cfg(x86_vectors)]
macro_rules! weak_symbol {
    ($name:literal) => {{
        let address;
        core::arch::asm!(
            concat!(".weak ", $name),
            concat!("mov {}, [rip + ", $name, "@GOTPCREL]"),
            out(reg) address,
            options(pure, readonly, nostack, preserves_flags),
        );
        address
    }};
}

mod lock;
#[cfg(restartable)]
pub mod restart;

use core::ffi::CStr;
use core::ptr::{self, NonNull};

#[cfg(not(target_env = "gnu"))]
use libc::{fallocate, fstatfs, statfs};
#[cfg(target_env = "gnu")]
use libc::{fallocate64 as fallocate, fstatfs64 as fstatfs, statfs64 as statfs};

use super::target::status_of;
use super::{File, call};
use crate::Error;
use crate::sys::Buffer;
use crate::sys::path::Path;

/// Only glibc 2.32 and later tell, and only x86 gains from it.
#[inline(always)]
pub fn process_has_one_thread() -> bool {
    // SAFETY: glibc clears this `char` before a second thread starts.
    #[cfg(x86_vectors)]
    unsafe {
        use crate::sys::atomic::{AtomicU8, Ordering::Relaxed};
        let flag: *const AtomicU8 = weak_symbol!("__libc_single_threaded");
        flag.as_ref().is_some_and(|flag| flag.load(Relaxed) != 0)
    }
    #[cfg(not(x86_vectors))]
    false
}

#[cfg(arm_vectors)]
pub fn has_arm_crc() -> bool {
    const HWCAP_CRC32: libc::c_ulong = 1 << 7;
    // SAFETY: getauxval has no precondition.
    unsafe { libc::getauxval(libc::AT_HWCAP) & HWCAP_CRC32 != 0 }
}

/// Random probes miss the TLB almost every time on small pages. A refusal only costs speed.
pub fn advise_huge_pages(mapping: NonNull<u8>, len: usize) {
    if len >= 2 << 20 {
        // SAFETY: this advice changes no contents.
        unsafe { libc::madvise(mapping.as_ptr().cast(), len, libc::MADV_HUGEPAGE) };
    }
}

/// A mapping holds the open file, and with it the locks. But overlayfs and FUSE may map the file
/// beneath theirs.
pub fn mapping_keeps_locks(file: &File) -> bool {
    const STACKED: [u32; 2] = [0x794c_7630, 0x6573_5546];
    // SAFETY: all zeros is a valid status, and the pointer is to one.
    unsafe {
        let mut status: statfs = core::mem::zeroed();
        fstatfs(file.descriptor, &raw mut status) == 0 && !STACKED.contains(&(status.f_type as u32))
    }
}

/// Claims the disk space for `len` bytes, and leaves the length alone.
pub fn reserve(file: &File, len: u64) -> Result<i32, Error> {
    // SAFETY: fallocate takes any numbers.
    call(|| unsafe { fallocate(file.descriptor, libc::FALLOC_FL_KEEP_SIZE, 0, len as _) })
}

pub fn create_unnamed(folder: &CStr, mode: u32) -> Result<File, Error> {
    // Only /proc can give it a name later.
    status_of(c"/proc/thread-self/fd", true)?;
    File::with_flags(folder, libc::O_RDWR | libc::O_TMPFILE, mode)
}

/// Fails with EEXIST if the name is taken.
#[inline(never)]
pub fn give_name(file: &File, name: &CStr) -> Result<(), Error> {
    let (open, here) = (Path::numbered(b"/proc/thread-self/fd/", file.descriptor as u64)?, libc::AT_FDCWD);
    // SAFETY: both are C strings.
    call(|| unsafe { libc::linkat(here, open.text().as_ptr(), here, name.as_ptr(), libc::AT_SYMLINK_FOLLOW) }).map(drop)
}

/// Whether names can be added to a folder, but never removed.
pub fn is_append_only(folder: &CStr) -> bool {
    const STATX_ATTR_APPEND: u64 = 0x20;
    // `struct statx`, whose second word is the attributes. glibc before 2.28 has no wrapper.
    let mut status = [0_u64; 32];
    // SAFETY: the path is a C string, and the buffer has the size of the struct.
    unsafe { libc::syscall(libc::SYS_statx, libc::AT_FDCWD, folder.as_ptr(), 0, 0, &raw mut status) };
    status[1] & STATX_ATTR_APPEND != 0
}

/// Extended attributes hold the access control list and the security label.
pub fn copy_attributes(from: &CStr, to: &File) -> Result<(), Error> {
    /// The kernel's limit, for a value and for the list of names.
    const MOST_BYTES: usize = 64 << 10;
    // SAFETY: the names are C strings, and each range is a buffer.
    unsafe {
        // The draft may have inherited a list from its folder. If it has none, this fails harmlessly.
        libc::fremovexattr(to.descriptor, c"system.posix_acl_access".as_ptr());
        if libc::listxattr(from.as_ptr(), ptr::null_mut(), 0) <= 0 {
            return Ok(());
        }
        let (mut names, mut value) = (Buffer::zeroed(MOST_BYTES + 1)?, Buffer::zeroed(MOST_BYTES)?);
        call(|| libc::listxattr(from.as_ptr(), names.as_mut_ptr().cast(), MOST_BYTES))?;
        for name in names.split(|&byte| byte == 0).take_while(|name| !name.is_empty()) {
            let len =
                call(|| libc::getxattr(from.as_ptr(), name.as_ptr().cast(), value.as_mut_ptr().cast(), MOST_BYTES))?;
            call(|| libc::fsetxattr(to.descriptor, name.as_ptr().cast(), value.as_ptr().cast(), len as usize, 0))?;
        }
    }
    Ok(())
}
