//! Names are UTF-8 in our interface, and UTF-16 in that of Windows.

use core::ffi::CStr;
use core::ptr::{null, null_mut};

use windows_sys::Win32::Globalization::*;

use super::last_error;
use crate::Error;
use crate::sys::Buffer;
use crate::sys::path::Path;

/// A name in UTF-16, with a NUL at its end. `malloc` has aligned it.
pub struct Wide(Buffer);

impl Wide {
    pub fn of(name: &CStr) -> Result<Self, Error> {
        // SAFETY: the name is a C string, and the range is the one that `sized` gives.
        Self::sized(|to, room| unsafe {
            MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, name.as_ptr().cast(), -1, to, room as i32) as u32
        })
    }

    /// Makes a call that says how many units it needs when it is given no room, and 0 when it fails.
    pub fn sized(call: impl Fn(*mut u16, u32) -> u32) -> Result<Self, Error> {
        let nonzero = |count| if count == 0 { Err(last_error()) } else { Ok(count) };
        let room = nonzero(call(null_mut(), 0))? + 1;
        let mut buffer = Buffer::zeroed(2 * room as usize)?;
        nonzero(call(buffer.as_mut_ptr().cast(), room))?;
        Ok(Self(buffer))
    }

    pub fn as_ptr(&self) -> *const u16 {
        self.0.as_ptr().cast()
    }

    pub fn to_path(&self) -> Result<Path, Error> {
        // A unit of two bytes takes at most three.
        let mut text = Buffer::zeroed(2 * self.0.len())?;
        let (to, room) = (text.as_mut_ptr(), text.len() as i32);
        // SAFETY: the name ends with a NUL, and the range is the buffer.
        match unsafe {
            WideCharToMultiByte(CP_UTF8, WC_ERR_INVALID_CHARS, self.as_ptr(), -1, to, room, null(), null_mut())
        } {
            0 => Err(last_error()),
            _ => Path::join(&text, b""),
        }
    }
}
