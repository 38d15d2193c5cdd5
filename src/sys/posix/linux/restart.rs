//! Restartable sequences (rseq), which glibc 2.35 and later register for each thread. If the kernel
//! interrupts a thread inside such a sequence, the thread goes on at its abort label instead.

use core::arch::asm;
use core::arch::x86_64::__m256i;

use crate::sys::atomic::AtomicU8;

/// Where the thread's `struct rseq` lies in its local storage.
pub struct Restartable {
    offset: isize,
    /// The registration is this thread's alone.
    not_send: core::marker::PhantomData<*const ()>,
}

/// The offsets of two fields of `struct rseq`, and the number that glibc told the kernel to expect before an abort label.
const CPU_ID: usize = 4;
const SEQUENCE: usize = 8;
const SIGNATURE: u32 = 0x5305_3053;

/// Runs the instructions, which may use rax, and makes the function return whether the last has run.
/// Label 2 is a `struct rseq_cs`: the start of the sequence, its length and its abort label.
macro_rules! sequence {
    ($thread:ident, [$($instruction:literal),*], $($operand:tt)*) => {{
        asm!(
            ".pushsection .data.rel.ro, \"aw\"",
            ".balign 32",
            "2: .quad 0, 3f, 4f - 3f, 5f",
            ".popsection",
            "lea rax, [rip + 2b]",
            "mov fs:[{offset} + {SEQUENCE}], rax",
            "3:",
            $($instruction,)*
            "4:",
            ".pushsection .text.unlikely, \"ax\"",
            ".long {SIGNATURE}",
            "5: jmp {aborted}",
            ".popsection",
            offset = in(reg) $thread.offset,
            SEQUENCE = const SEQUENCE,
            SIGNATURE = const SIGNATURE,
            aborted = label { return false; },
            $($operand)*
            out("rax") _,
            options(nostack),
        );
        true
    }};
}

impl Restartable {
    #[inline(always)]
    pub fn this_thread() -> Option<Self> {
        let cpu: i32;
        // SAFETY: where glibc has the symbol, each thread has the struct, with a negative CPU unless it is registered.
        unsafe {
            let offset: *const isize = weak_symbol!("__rseq_offset");
            let offset = *offset.as_ref()?;
            asm!("mov {:e}, fs:[{} + {}]", out(reg) cpu, in(reg) offset, const CPU_ID, options(readonly, nostack, preserves_flags));
            (cpu >= 0).then(|| Self { offset, not_send: core::marker::PhantomData })
        }
    }

    /// ORs each mask into the byte at `start` plus its offset, without a lock, if `guard` is 0. Returns false
    /// if it is not, or if the thread was interrupted after it saw that; the last OR has then not happened.
    ///
    /// # Safety
    /// Those bytes are valid for writes. An OR is a relaxed load and store, so it may undo another thread's write.
    #[inline(always)]
    pub unsafe fn or_if_zero<const N: usize>(
        &self,
        guard: &AtomicU8,
        start: *mut u8,
        offsets_and_masks: &[[u32; N]; 2],
    ) -> bool {
        // SAFETY: the caller's promise.
        unsafe {
            sequence!(
                self,
                [
                    "cmp byte ptr [{guard}], 0",
                    "jne {aborted}",
                    ".irp lane, 0, 1, 2, 3, 4, 5, 6, 7",
                    ".if \\lane < {N}",
                    "mov eax, [{lanes} + 4 * \\lane]",
                    "mov ecx, [{lanes} + 4 * ({N} + \\lane)]",
                    "or [{start} + rax], cl",
                    ".endif",
                    ".endr"
                ],
                guard = in(reg) guard,
                start = in(reg) start,
                lanes = in(reg) offsets_and_masks,
                N = const { assert!(N <= 8); N },
                out("rcx") _,
            )
        }
    }

    /// ORs 32 bytes into memory with one load and one store, so that no signal handler comes between. Returns
    /// false if it wrote nothing.
    ///
    /// # Safety
    /// The CPU has AVX2, and `to` is valid for writes. Another thread's write may be undone.
    #[target_feature(enable = "avx2")]
    #[inline]
    pub unsafe fn or_vector(&self, to: *mut u8, lanes: [u32; 8]) -> bool {
        let lanes: __m256i = zerocopy::transmute!(lanes);
        // SAFETY: the caller's promise.
        unsafe {
            sequence!(self, ["vpor ymm15, {lanes}, [{to}]", "vmovdqu [{to}], ymm15"], lanes = in(ymm_reg) lanes, to = in(reg) to, out("ymm15") _,)
        }
    }
}

/// The kernel reads the last sequence at each interruption, and the library may be unloaded by then.
impl Drop for Restartable {
    #[inline(always)]
    fn drop(&mut self) {
        // SAFETY: the field is the thread's to write.
        unsafe {
            asm!("mov qword ptr fs:[{} + {}], 0", in(reg) self.offset, const SEQUENCE, options(nostack, preserves_flags))
        };
    }
}

/// Once this has returned true, each sequence that was under way in the process has ended or will abort.
pub fn interrupt_running_threads() -> bool {
    let before = errno::errno();
    // SAFETY: membarrier takes only numbers.
    let membarrier = |command: libc::c_int| unsafe { libc::syscall(libc::SYS_membarrier, command, 0, 0) } == 0;
    let done = membarrier(libc::MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED_RSEQ)
        && membarrier(libc::MEMBARRIER_CMD_PRIVATE_EXPEDITED_RSEQ);
    errno::set_errno(before);
    done
}

#[cfg(test)]
mod tests {
    use core::ffi::{c_int, c_void};
    use core::ptr::null_mut;

    use super::*;
    use crate::sys::atomic::Ordering::Relaxed;

    /// The first write to it faults, and the handler makes it writable. Outside a sequence, the write would then run again.
    fn page_that_interrupts() -> &'static AtomicU8 {
        extern "C" fn allow_writes(_: c_int, fault: &libc::siginfo_t, _: *mut c_void) {
            // SAFETY: the address is the start of the page below.
            unsafe { libc::mprotect(fault.si_addr(), 1, libc::PROT_READ | libc::PROT_WRITE) };
        }
        // SAFETY: the handler has that signature and runs once, and the page is never unmapped.
        unsafe {
            let (sa_sigaction, sa_flags) = (allow_writes as *const () as usize, libc::SA_SIGINFO | libc::SA_RESETHAND);
            libc::sigaction(
                libc::SIGSEGV,
                &libc::sigaction { sa_sigaction, sa_flags, ..core::mem::zeroed() },
                null_mut(),
            );
            &*libc::mmap(null_mut(), 1, libc::PROT_READ, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS, -1, 0).cast()
        }
    }

    #[test]
    fn a_write_that_was_interrupted_is_skipped() {
        let Some(thread) = Restartable::this_thread() else {
            return std::eprintln!("skipped: no restartable sequences here");
        };
        let byte = page_that_interrupts();
        // SAFETY: the byte is valid, and a write makes it writable.
        let or = |guard, mask| unsafe { thread.or_if_zero(&AtomicU8::new(guard), byte.as_ptr(), &[[0], [mask]]) };
        assert!(!or(0, 1) && !or(1, 2) && byte.load(Relaxed) == 0);
        assert!((0..100).any(|_| or(0, 4)) && byte.load(Relaxed) == 4);

        if std::is_x86_feature_detected!("avx2") {
            let byte = page_that_interrupts();
            // SAFETY: as above, for the page; and the CPU has AVX2.
            let or = |mask| unsafe { thread.or_vector(byte.as_ptr(), [mask; 8]) };
            assert!(!or(1) && (0..100).any(|_| or(4)) && byte.load(Relaxed) == 4);
        }
    }
}
