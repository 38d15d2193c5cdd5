//! Keys that lie in one buffer, at offsets or at even steps.

use zerocopy::little_endian::{I32, I64};
use zerocopy::{FromBytes, IntoBytes};

use crate::Error;
use crate::array::Slice;
use crate::simd::dispatch;

/// Keys as they lie in a buffer, for [`add_column`](crate::Filter::add_column) and [`check_column`](crate::Filter::check_column).
///
/// ```
/// use bloom::{Column, Filter};
///
/// let filter = Filter::blocked(1000, 1e-6)?;
/// filter.add_column(Column::with_offsets(b"adagrace", &[0, 3, 8])?, None)?;
/// // Every run of three bytes.
/// assert_eq!(filter.check_column(Column::with_stride(b"canada", 3, 1, 4)?, None)?, 1);
/// # Ok::<(), bloom::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Column<'k> {
    data: &'k [u8],
    places: Places<'k>,
}

#[derive(Clone, Copy, Debug)]
enum Places<'k> {
    Narrow(&'k [I32]),
    Wide(&'k [I64]),
    Even { key_len: usize, stride: usize, count: usize },
}

impl<'k> Column<'k> {
    /// Key `i` is `data[offsets[i]..offsets[i + 1]]`, as in an Apache Arrow column of strings.
    ///
    /// # Errors
    /// [`Error::BadLength`] if the offsets fall, or leave `data`.
    pub fn with_offsets(data: &'k [u8], offsets: &'k [i32]) -> Result<Self, Error> {
        Self::with_offset_bytes(data, offsets.as_bytes(), 4)
    }

    /// [`Column::with_offsets`] for Arrow's large strings.
    ///
    /// # Errors
    /// As for `with_offsets`.
    pub fn with_large_offsets(data: &'k [u8], offsets: &'k [i64]) -> Result<Self, Error> {
        Self::with_offset_bytes(data, offsets.as_bytes(), 8)
    }

    /// Key `i` of `count` is the `key_len` bytes from `i * stride` on: a field in an array of rows, or a window of a sequence.
    ///
    /// # Errors
    /// [`Error::BadLength`] if the last key leaves `data`.
    pub fn with_stride(data: &'k [u8], key_len: usize, stride: usize, count: usize) -> Result<Self, Error> {
        let end = count.checked_sub(1).map_or(Some(0), |last| last.checked_mul(stride)?.checked_add(key_len));
        let data =
            end.and_then(|end| data.get(..end)).filter(|_| isize::try_from(count).is_ok()).ok_or(Error::BadLength)?;
        Ok(Self { data, places: Places::Even { key_len, stride, count } })
    }

    /// The offsets have `offset_len` bytes each, and any alignment.
    pub(crate) fn with_offset_bytes(data: &'k [u8], offsets: &'k [u8], offset_len: usize) -> Result<Self, Error> {
        let places = match offset_len {
            4 => <[I32]>::ref_from_bytes(offsets)
                .ok()
                .filter(|offsets| rise_within(offsets, data.len()))
                .map(Places::Narrow),
            8 => <[I64]>::ref_from_bytes(offsets)
                .ok()
                .filter(|offsets| rise_within(offsets, data.len()))
                .map(Places::Wide),
            _ => None,
        };
        Ok(Self { data, places: places.ok_or(Error::BadLength)? })
    }

    #[inline(always)]
    pub(crate) fn len(self) -> usize {
        match self.places {
            Places::Narrow(offsets) => offsets.len().saturating_sub(1),
            Places::Wide(offsets) => offsets.len().saturating_sub(1),
            Places::Even { count, .. } => count,
        }
    }

    /// The bytes and the length of a key, if the keys lie back to back.
    #[inline(always)]
    pub(super) fn as_packed(self) -> Option<(&'k [u8], usize)> {
        match self.places {
            Places::Even { key_len, stride, .. } if key_len == stride => Some((self.data, key_len)),
            _ => None,
        }
    }

    #[inline(never)]
    pub(super) fn get(self, place: usize) -> &'k [u8] {
        let mut key = [Slice::of(&[])];
        self.list(place, &mut key);
        key[0].bytes()
    }

    /// Fills `keys` with those from number `start` on, as far as there are any.
    #[inline(never)]
    pub(super) fn list(&self, start: usize, keys: &mut [Slice<'k>]) {
        match self.places {
            Places::Narrow(offsets) => self.list_between(offsets.get(start..).unwrap_or_default(), keys),
            Places::Wide(offsets) => self.list_between(offsets.get(start..).unwrap_or_default(), keys),
            Places::Even { key_len, stride, count } => {
                for (key, place) in keys.iter_mut().zip(start..count) {
                    *key = Slice::of(self.data.get(place * stride..place * stride + key_len).unwrap_or_default());
                }
            }
        }
    }

    #[inline(always)]
    fn list_between(self, offsets: &[impl Offset], keys: &mut [Slice<'k>]) {
        // The offsets never fall, so each key starts where the one before it ends.
        let [first, ends @ ..] = offsets else { return };
        let (mut from, mut rest) = (first.value(), self.data.get(first.value() as usize..).unwrap_or_default());
        for (key, to) in keys.iter_mut().zip(ends) {
            let Some(bytes) = rest.split_off(..(to.value() - from) as usize) else { return };
            (*key, from) = (Slice::of(bytes), to.value());
        }
    }
}

trait Offset: Copy {
    fn value(self) -> i64;
}

impl Offset for I32 {
    #[inline(always)]
    fn value(self) -> i64 {
        self.get().into()
    }
}

impl Offset for I64 {
    #[inline(always)]
    fn value(self) -> i64 {
        self.get()
    }
}

dispatch! {
    /// Whether the offsets start at 0 or later, never fall, and end within `size`. The loop has no branch, so it runs in vectors.
    fn rise_within(_isa <= VECTOR, offsets: &[impl Offset], size: usize) -> bool {
        let [first, later @ ..] = offsets else { return true };
        let falls = offsets.iter().zip(later).fold(false, |falls, (from, to)| falls | (from.value() > to.value()));
        !falls && first.value() >= 0 && usize::try_from(later.last().unwrap_or(first).value()).is_ok_and(|end| end <= size)
    }
}
