//! Hashes the keys of a batch, in loops that have no branch on a key's length.

use super::{GROUP, Hash, Hasher, KeyHasher, Secrets, nth, split};
use crate::simd::{Lanes, set_bits, vector_dispatch};

/// Expands `$body` for each class of length that the hash treats alike, with the class's number and its lengths.
macro_rules! each_class {
    ($body:ident) => {
        $body!(0, 4..=8);
        $body!(1, 9..=16);
        $body!(2, 17..=32);
        $body!(3, 33..=48);
        $body!(4, 49..=64);
        $body!(5, 65..=80);
    };
}

impl Hasher for KeyHasher<'_> {
    #[inline(always)]
    fn hash_all<'k>(self, key: impl Fn(usize) -> &'k [u8], firsts: &mut [u64], steps: &mut [u64]) {
        if !self.has_128_bits {
            return class_by_class(self.secrets, key, firsts);
        }
        for (place, (first, step)) in firsts.iter_mut().zip(steps).enumerate() {
            Hash { first: *first, step: *step } = self.secrets.hash_128(key(place));
        }
    }

    #[inline(always)]
    fn hash_packed(self, keys: &[u8], len: usize, firsts: &mut [u64], steps: &mut [u64]) {
        if self.has_128_bits {
            self.hash_all(|place| nth(keys, len, place), firsts, steps);
        } else {
            of_one_length(self.secrets, keys, len, firsts);
        }
    }
}

vector_dispatch! {
    /// A mispredicted length costs as much as two hashes. So the keys are sorted into classes of length first, and
    /// the only branch that is hard to predict is the end of each class.
    fn class_by_class['k](isa <= VECTOR, secrets: &Secrets, key: impl Fn(usize) -> &'k [u8], firsts: &mut [u64]) {
        // The stores cannot change a copy of the secrets, so it stays in registers.
        let (copy, mut classes) = (*secrets, [u8::MAX; GROUP]);
        for (place, class) in classes.iter_mut().enumerate().take(firsts.len()) {
            *class = CLASSES[key(place).len().min(CLASSES.len() - 1)];
        }
        let classes: [[u32; 8]; 2] = zerocopy::transmute!(classes);
        macro_rules! hash_class {
            ($class:expr, $lens:pat) => {
                let members = classes.map(#[inline(always)] |half| isa.equal_cells::<1>(isa.lanes(half), isa.splat(0x0101_0101 * $class)).byte_signs());
                for place in set_bits(zerocopy::transmute!(members)) {
                    if let (Some(first), key, $lens) = (firsts.get_mut(place), key(place), key(place).len()) {
                        *first = if $class == OTHER { secrets.hash(0, key) } else { copy.hash_inline(0, key) };
                    }
                }
            };
        }
        each_class!(hash_class);
        hash_class!(OTHER, _);
    }
}

const OTHER: u32 = 6;

/// The class of each length. The last entry stands for all longer keys.
const CLASSES: [u8; 82] = {
    let (mut classes, mut len) = ([OTHER as u8; _], 4_usize);
    while len <= 80 {
        (classes[len], len) = (if len <= 8 { 0 } else { len.div_ceil(16) as u8 }, len + 1);
    }
    classes
};

vector_dispatch! {
    fn of_one_length(_isa <= AVX512, secrets: &Secrets, keys: &[u8], len: usize, firsts: &mut [u64]) {
        let copy = *secrets;
        // With the length a constant, LLVM hashes these in vectors.
        match len {
            4 => return keys.chunks_exact(4).zip(firsts).for_each(#[inline(always)] |(key, first)| *first = copy.hash_inline(0, key)),
            8 => return keys.chunks_exact(8).zip(firsts).for_each(#[inline(always)] |(key, first)| *first = copy.hash_inline(0, key)),
            _ => {}
        }
        macro_rules! hash_class {
            ($class:expr, $lens:pat) => {
                if let $lens = len {
                    for (key, first) in split(keys, len).zip(firsts) {
                        *first = if $class == OTHER { secrets.hash(0, key) } else { copy.hash_inline(0, key) };
                    }
                    return;
                }
            };
        }
        each_class!(hash_class);
        hash_class!(OTHER, ..4 | 81..);
    }
}
