//! Paths.

use core::ffi::CStr;

use super::atomic::{AtomicU32, Ordering::Relaxed};
use super::{Buffer, EXISTS, SEPARATORS, this_process};
use crate::Error;

pub struct Path(Buffer);

/// What to do with a file's path once its mapping has ended.
pub struct Closing {
    pub path: Path,
    pub then: fn(&CStr),
}

impl Closing {
    pub(super) fn run(self) {
        (self.then)(self.path.text());
    }
}

impl Path {
    #[inline(never)]
    pub fn join(front: &[u8], back: &[u8]) -> Result<Self, Error> {
        let mut buffer = Buffer::zeroed(front.len() + back.len() + 1)?;
        buffer.iter_mut().zip(front.iter().chain(back)).for_each(|(to, from)| *to = *from);
        Ok(Self(buffer))
    }

    /// `prefix`, and then `number` in decimal.
    #[inline(never)]
    pub fn numbered(prefix: &[u8], number: u64) -> Result<Self, Error> {
        Self::join(prefix, itoa::Buffer::new().format(number).as_bytes())
    }

    pub fn text(&self) -> &CStr {
        CStr::from_bytes_until_nul(&self.0).unwrap_or_default()
    }

    /// Another name in the same folder.
    #[inline(never)]
    pub fn beside(&self, name: &[u8]) -> Result<Self, Error> {
        let mut folder = self.text().to_bytes();
        while let [front @ .., last] = folder
            && !SEPARATORS.contains(last)
        {
            folder = front;
        }
        Self::join(folder, name)
    }

    /// Gives `create` names for a draft beside this path, until one is not taken.
    pub fn with_draft_name<T>(&self, create: impl Fn(&Self) -> Result<T, Error>) -> Result<(Self, T), Error> {
        static COUNT: AtomicU32 = AtomicU32::new(0);
        loop {
            let number = (this_process() as u64) << 32 | u64::from(COUNT.fetch_add(1, Relaxed));
            let name = self.beside(Self::numbered(b".bloom-save-", number)?.text().to_bytes())?;
            match create(&name) {
                Err(EXISTS) => {}
                result => return result.map(|created| (name, created)),
            }
        }
    }
}
