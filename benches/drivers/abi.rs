//! `driver.h` in Rust, for the harness and for the Rust driver.

use std::ffi::c_char;

#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(dead_code, reason = "a driver only receives these")]
pub enum Operation {
    Add,
    Check,
    Remove,
    CheckThenAdd,
    Fill,
    Reset,
    InitAndFree,
    Merge,
    Intersect,
    Stats,
    Copy,
    Save,
    Load,
    Map,
    Serialize,
    Deserialize,
    View,
    Advance,
}

#[repr(C)]
pub struct Key {
    pub data: *const u8,
    pub len: usize,
}

#[repr(C)]
pub struct Work {
    pub packed: *const u8,
    pub key_len: usize,
    pub list: *const Key,
    pub offsets: *const i32,
    pub count: usize,
    pub batch: usize,
    pub answers: *mut bool,
    pub path: *const c_char,
}
