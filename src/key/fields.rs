//! Keys of several fields.

use arrayvec::ArrayVec;
use rapidhash::v3::{RapidSecrets, rapidhash_v3_micro_inline};

use super::{ByRef, Key};

/// A field's length and bytes take at most this much. A longer field is hashed, so that a key needs no allocation.
const FIELD_BYTES: usize = 32;
const HASHED: u8 = 255;

/// A tuple of keys, whose bytes a struct can take for its own. `("ab", "c")` and `("a", "bc")` differ.
///
/// ```
/// use bloom::{Fields, Key};
///
/// struct Visit {
///     user: u64,
///     page: String,
/// }
///
/// impl Key for Visit {
///     fn key_bytes(&self) -> impl AsRef<[u8]> {
///         (self.user, &self.page).joined()
///     }
/// }
///
/// let filter = bloom::Filter::blocked(1000, 1e-6)?;
/// filter.add(&Visit { user: 7, page: "/home".into() });
/// assert!(filter.check((7_u64, "/home")));
/// # Ok::<(), bloom::Error>(())
/// ```
pub trait Fields<Via> {
    /// The bytes that the tuple has as a [`Key`].
    fn joined(self) -> impl AsRef<[u8]>;
}

#[inline]
fn push_field<const ROOM: usize>(bytes: &mut ArrayVec<u8, ROOM>, field: &[u8]) {
    const SECRETS: [RapidSecrets; 2] = [RapidSecrets::seed_cpp(0), RapidSecrets::seed_cpp(1)];
    if field.len() < FIELD_BYTES {
        bytes.push(field.len() as u8);
        bytes.extend(field.iter().copied());
    } else {
        bytes.push(HASHED);
        bytes.extend(
            SECRETS.iter().flat_map(|secrets| rapidhash_v3_micro_inline::<true, false>(field, secrets).to_le_bytes()),
        );
    }
}

macro_rules! tuples {
    ($($count:literal: $($index:tt $key:ident $via:ident),*;)*) => {$(
        const _: () = {
            fn join<$($key: Key<$via>, $via),*>(tuple: &($($key,)*)) -> ArrayVec<u8, { $count * FIELD_BYTES }> {
                let mut bytes = ArrayVec::new();
                $(push_field(&mut bytes, tuple.$index.key_bytes().as_ref());)*
                bytes
            }

            impl<$($key: Key<$via>, $via),*> Fields<($($via,)*)> for ($($key,)*) {
                fn joined(self) -> impl AsRef<[u8]> {
                    join(&self)
                }
            }

            impl<$($key: Key<$via>, $via),*> Key<($($via,)*)> for ($($key,)*) {
                fn key_bytes(&self) -> impl AsRef<[u8]> {
                    join(self)
                }
            }

            impl<$($key: Key<$via>, $via),*> Key<(ByRef, ($($via,)*))> for &($($key,)*) {
                fn key_bytes(&self) -> impl AsRef<[u8]> {
                    join(*self)
                }
            }
        };
    )*};
}

tuples! {
    2: 0 A ViaA, 1 B ViaB;
    3: 0 A ViaA, 1 B ViaB, 2 C ViaC;
    4: 0 A ViaA, 1 B ViaB, 2 C ViaC, 3 D ViaD;
    5: 0 A ViaA, 1 B ViaB, 2 C ViaC, 3 D ViaD, 4 E ViaE;
    6: 0 A ViaA, 1 B ViaB, 2 C ViaC, 3 D ViaD, 4 E ViaE, 5 F ViaF;
}
