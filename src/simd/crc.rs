//! zlib's CRC-32. Without `std`, crc32fast cannot detect the CPU and uses tables, at a fifth of the
//! speed. So long inputs go through the CPU's own instructions here.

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
        self.0 = update(self.0, bytes);
    }
}

fn with_tables(crc: u32, bytes: &[u8]) -> u32 {
    let mut hasher = crc32fast::Hasher::new_with_initial(crc);
    hasher.update(bytes);
    hasher.finalize()
}

super::dispatch! {
    fn update(isa <= VECTOR, crc: u32, bytes: &[u8]) -> u32 {
        let (lines @ [_, _, ..], rest) = bytes.as_chunks::<64>() else { return with_tables(crc, bytes) };
        match has_instructions(isa) {
            // SAFETY: the CPU has them.
            #[cfg(any(x86_vectors, arm_vectors))]
            true => with_tables(unsafe { with_instructions(crc, lines) }, rest),
            _ => with_tables(with_tables(crc, lines.as_flattened()), rest),
        }
    }
}

#[inline(always)]
fn has_instructions(isa: impl super::Isa) -> bool {
    #[cfg(all(arm_vectors, linux_extras))]
    let is_present = crate::sys::has_arm_crc();
    // On x86 they are part of the vector level.
    #[cfg(not(all(arm_vectors, linux_extras)))]
    let is_present = cfg!(any(x86_vectors, target_feature = "crc"));
    is_present && !isa.is_portable()
}

/// Folds the input down to 64 bytes that have the same CRC, by carry-less multiplication.
///
/// ```text
/// for each further line, and each of four 128-bit sums:
///     sum = low(sum) * (x^544 mod P) ^ high(sum) * (x^480 mod P) ^ the line's next 16 bytes
/// ```
#[cfg(x86_vectors)]
#[target_feature(enable = "pclmulqdq")]
fn with_instructions(crc: u32, lines: &[[u8; 64]]) -> u32 {
    use core::arch::x86_64::*;
    let powers = _mm_set_epi64x(0x1_c6e4_1596, 0x1_5444_2bd4);
    let [first, later @ ..] = lines else { return crc };
    let mut sums: [__m128i; 4] = zerocopy::transmute!(*first);
    sums[0] = _mm_xor_si128(sums[0], _mm_cvtsi32_si128(!crc as i32));
    for line in later {
        let line: [__m128i; 4] = zerocopy::transmute!(*line);
        for (sum, next) in sums.iter_mut().zip(line) {
            let (low, high) = (_mm_clmulepi64_si128::<0x00>(*sum, powers), _mm_clmulepi64_si128::<0x11>(*sum, powers));
            *sum = _mm_xor_si128(_mm_xor_si128(low, next), high);
        }
    }
    let folded: [u8; 64] = zerocopy::transmute!(sums);
    with_tables(!0, &folded)
}

#[cfg(arm_vectors)]
#[target_feature(enable = "crc")]
fn with_instructions(crc: u32, lines: &[[u8; 64]]) -> u32 {
    let words = lines.as_flattened().as_chunks().0;
    !words.iter().fold(!crc, |state, word| core::arch::aarch64::__crc32d(state, u64::from_le_bytes(*word)))
}

#[cfg(test)]
#[test]
fn the_instructions_agree_with_the_tables() {
    let mut bytes = [0; 700];
    fastrand::Rng::with_seed(4).fill(&mut bytes);
    for len in 0..bytes.len() {
        assert_eq!(update(len as u32, &bytes[..len]), with_tables(len as u32, &bytes[..len]));
    }
}
