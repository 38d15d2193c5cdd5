//! Names are UTF-8 in our interface, and UTF-16 in that of Windows.

use core::ffi::CStr;
use core::ptr::{null, null_mut};

use windows_sys::Win32::Globalization::*;
use windows_sys::Win32::Storage::FileSystem::GetFullPathNameW;

use super::last_error;
use crate::Error;
use crate::sys::Buffer;
use crate::sys::path::Path;

/// A name in UTF-16, with a NUL at its end.
pub struct Wide(Buffer);

impl Wide {
    /// Windows takes a name past 260 units only as a full path with a prefix. A folder's limit is 12 units lower.
    pub fn of(name: &CStr) -> Result<Self, Error> {
        let full = absolute(name)?;
        match full.text().to_bytes() {
            short if short.len() < 248 => Self::as_it_is(name),
            [b'\\', b'\\', b'?' | b'.', b'\\', ..] => Self::as_it_is(full.text()),
            [b'\\', b'\\', share @ ..] => Self::as_it_is(Path::join(br"\\?\UNC\", share)?.text()),
            on_drive => Self::as_it_is(Path::join(br"\\?\", on_drive)?.text()),
        }
    }

    fn as_it_is(name: &CStr) -> Result<Self, Error> {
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

/// A path that still leads to the file after the program has changed its folder.
pub fn absolute(path: &CStr) -> Result<Path, Error> {
    let name = Wide::as_it_is(path)?;
    // SAFETY: the name ends with a NUL, and the range is the one that `sized` gives.
    Wide::sized(|to, room| unsafe { GetFullPathNameW(name.as_ptr(), room, to, null_mut()) })?.to_path()
}
