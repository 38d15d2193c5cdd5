//! zlib's CRC-32.

/// The CRC of what has been taken in so far.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Crc(pub u32);

impl Crc {
    pub fn of(bytes: &[u8]) -> Self {
        let mut crc = Self::default();
        crc.update(bytes);
        crc
    }

    pub fn update(&mut self, bytes: &[u8]) {
        // SAFETY: getauxval has no precondition.
        #[cfg(target_arch = "aarch64")]
        if unsafe { libc::getauxval(libc::AT_HWCAP) } & libc::HWCAP_CRC32 != 0 {
            // SAFETY: the CPU has the instructions.
            self.0 = unsafe { with_arm_instructions(self.0, bytes) };
            return;
        }
        let mut hasher = crc32fast::Hasher::new_with_initial(self.0);
        hasher.update(bytes);
        self.0 = hasher.finalize();
    }
}

/// crc32fast's code for these instructions and `std`'s detection of them have bounds checks, which would link Rust's panic
/// runtime into the C library. Cargo.toml therefore turns that code off.
#[cfg(target_arch = "aarch64")]
#[target_feature(enable = "crc")]
fn with_arm_instructions(crc: u32, bytes: &[u8]) -> u32 {
    use std::arch::aarch64::{__crc32b, __crc32d};
    let (words, tail) = bytes.as_chunks();
    let state = words.iter().fold(!crc, |state, word| __crc32d(state, u64::from_le_bytes(*word)));
    !tail.iter().fold(state, |state, &byte| __crc32b(state, byte))
}
