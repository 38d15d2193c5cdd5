//! What Linux has beyond POSIX.

mod lock;

use core::ffi::CStr;
use core::ptr::NonNull;

use rustix::fd::AsRawFd;
use rustix::fs::{self, AtFlags, CWD, FallocateFlags, SeekFrom, XattrFlags};

use super::target::status_of;
use super::{File, call};
use crate::Error;
use crate::sys::Buffer;
use crate::sys::atomic::{AtomicU8, Ordering::Relaxed};
use crate::sys::path::Path;

/// Only glibc 2.32 and later tell. Their symbol must be weak, and stable Rust can declare that only in assembly.
#[inline(always)]
pub fn process_has_one_thread() -> bool {
    let flag: *const AtomicU8;
    // SAFETY: the instructions only read the symbol's address, which is null where the C library lacks it.
    // Otherwise it is a `char`, which glibc clears before a second thread starts.
    unsafe {
        #[cfg(x86_vectors)]
        core::arch::asm!(
            ".weak __libc_single_threaded",
            "mov {}, [rip + __libc_single_threaded@GOTPCREL]",
            out(reg) flag,
            options(pure, readonly, nostack, preserves_flags),
        );
        #[cfg(arm_vectors)]
        core::arch::asm!(
            ".weak __libc_single_threaded",
            "adrp {0}, :got:__libc_single_threaded",
            "ldr {0}, [{0}, :got_lo12:__libc_single_threaded]",
            out(reg) flag,
            options(pure, readonly, nostack, preserves_flags),
        );
        #[cfg(not(any(x86_vectors, arm_vectors)))]
        {
            flag = core::ptr::null();
        }
        flag.as_ref().is_some_and(|flag| flag.load(Relaxed) != 0)
    }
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
    file_system_of(file).is_some_and(|kind| ![OVERLAY, FUSE].contains(&kind))
}

const OVERLAY: u32 = 0x794c_7630;
const FUSE: u32 = 0x6573_5546;
const TMPFS: u32 = 0x0102_1994;
/// FUSE, NFS, three kinds of SMB, 9P, Ceph, two kinds of AFS, and Lustre. Each client has a cache of its own,
/// and writes back whole pages over those of the others.
const CACHED_BY_EACH_CLIENT: [u32; 10] =
    [FUSE, 0x6969, 0x517b, 0xff53_4d42, 0xfe53_4d42, 0x0102_1997, 0x00c3_6400, 0x5346_414f, 0x6b41_4653, 0x0bd0_0bd0];

fn file_system_of(file: &File) -> Option<u32> {
    fs::fstatfs(file.descriptor).ok().map(|status| status.f_type as u32)
}

pub fn is_in_memory(file: &File) -> bool {
    file_system_of(file) == Some(TMPFS)
}

/// On tmpfs even a read of a mapped hole takes a page, and raises SIGBUS if there is none.
fn has_holes_in_memory(file: &File) -> bool {
    is_in_memory(file) && fs::seek(file.descriptor, SeekFrom::Hole(0)).ok() < file.len()
}

/// Claims the disk space for `len` bytes, and leaves the length alone.
pub fn reserve(file: &File, len: u64) -> Result<(), Error> {
    call(|| fs::fallocate(file.descriptor, FallocateFlags::KEEP_SIZE, 0, len))
}

pub fn create_unnamed(folder: &CStr, mode: u32) -> Result<File, Error> {
    // Only /proc can give it a name later.
    status_of(c"/proc/thread-self/fd", true)?;
    File::with_flags(folder, libc::O_RDWR | libc::O_TMPFILE, mode)
}

/// Fails with EEXIST if the name is taken.
#[inline(never)]
pub fn give_name(file: &File, name: &CStr) -> Result<(), Error> {
    let open = Path::numbered(b"/proc/thread-self/fd/", file.descriptor.as_raw_fd() as u64)?;
    call(|| fs::linkat(CWD, open.text(), CWD, name, AtFlags::SYMLINK_FOLLOW))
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
    // The draft may have inherited a list from its folder. If it has none, this fails harmlessly.
    let _ = fs::fremovexattr(to.descriptor, c"system.posix_acl_access");
    if !matches!(fs::listxattr_query(from), Ok(1..)) {
        return Ok(());
    }
    let (mut names, mut value) = (Buffer::zeroed(MOST_BYTES)?, Buffer::zeroed(MOST_BYTES)?);
    let len = call(|| fs::listxattr(from, &mut names[..]))?;
    for name in
        names.get(..len).unwrap_or_default().split_inclusive(|&byte| byte == 0).flat_map(CStr::from_bytes_with_nul)
    {
        let len = call(|| fs::getxattr(from, name, &mut value[..]))?;
        call(|| fs::fsetxattr(to.descriptor, name, value.get(..len).unwrap_or_default(), XattrFlags::empty()))?;
    }
    Ok(())
}
