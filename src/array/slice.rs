//! The buffers of a batch, in layouts that C and Rust share.

use core::marker::PhantomData;
use core::mem::MaybeUninit;

/// A key's bytes, laid out as C's `struct bloomx_key`. `data` is null only if `len` is 0.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Slice<'k> {
    data: *const u8,
    len: usize,
    bytes: PhantomData<&'k [u8]>,
}

impl<'k> Slice<'k> {
    #[inline(always)]
    pub fn of(bytes: &'k [u8]) -> Self {
        Self { data: bytes.as_ptr(), len: bytes.len(), bytes: PhantomData }
    }

    #[inline(always)]
    pub fn bytes(self) -> &'k [u8] {
        // SAFETY: a slice that is not empty points to its bytes, which last for `'k`.
        if self.len == 0 { &[] } else { unsafe { core::slice::from_raw_parts(self.data, self.len) } }
    }
}

/// The places of a batch's answers, which C need not have initialised. There are none if nobody wants them.
pub struct Answers<'a>(&'a mut [MaybeUninit<bool>]);

impl<'a> Answers<'a> {
    #[cfg(feature = "capi")]
    pub fn uninit(places: &'a mut [MaybeUninit<bool>]) -> Self {
        Self(places)
    }

    pub fn of(places: &'a mut [bool]) -> Self {
        // SAFETY: the types have one layout, and only valid values are written.
        Self(unsafe { &mut *(&raw mut *places as *mut [MaybeUninit<bool>]) })
    }

    #[inline(always)]
    pub fn put_one(&mut self, present: bool) {
        self.0.split_off_first_mut().map(|place| place.write(present));
    }

    /// Gives the next `count` places, up to 64, the bits of `found` from the lowest on.
    #[inline(never)]
    pub fn put(&mut self, found: u64, count: usize) {
        static EIGHTS: [[MaybeUninit<bool>; 8]; 256] = {
            let (mut table, mut bit) = ([[MaybeUninit::new(false); 8]; 256], 0);
            while bit < 8 * 256 {
                (table[bit / 8][bit % 8], bit) = (MaybeUninit::new(((bit / 8) >> (bit % 8)) % 2 == 1), bit + 1);
            }
            table
        };
        let (eights, rest) = self.0.split_off_mut(..count).unwrap_or_default().as_chunks_mut();
        eights.iter_mut().zip(found.to_le_bytes()).for_each(|(eight, byte)| *eight = EIGHTS[usize::from(byte)]);
        let last = found.to_le_bytes()[eights.len() % 8];
        rest.iter_mut().zip(EIGHTS[usize::from(last)]).for_each(|(place, answer)| *place = answer);
    }
}
