//! The keys: a function of their shape and number, the same for every contender.

use std::fmt;
use std::hint::black_box;
use std::io::Write;

use crate::abi::{Key, Work};

/// Numbers from here on are never added. All stay below 2^32, so that 4-byte keys differ too.
pub const ABSENT: u64 = 1 << 31;

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    Bytes(usize),
    /// An IPv4 address as text.
    Dotted,
    /// About 13 to 40 bytes.
    Host,
    /// Text of about 25 to 130 bytes, and 56 on average.
    Url,
}

impl fmt::Display for Shape {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bytes(len) => write!(formatter, "{len} bytes"),
            Self::Dotted => write!(formatter, "dotted addresses"),
            Self::Host => write!(formatter, "host names"),
            Self::Url => write!(formatter, "URL"),
        }
    }
}

pub struct Keys {
    shape: Shape,
    bytes: Vec<u8>,
    list: Vec<Key>,
    offsets: Vec<i32>,
}

// SAFETY: the pointers in `list` are only read, and lead into `bytes`.
unsafe impl Sync for Keys {}

impl Keys {
    pub fn new(shape: Shape, numbers: impl Iterator<Item = u64>) -> Self {
        let mut bytes = Vec::new();
        let mut ends = vec![0];
        for number in numbers {
            write_key(&mut bytes, shape, number);
            ends.push(bytes.len());
        }
        let list =
            ends.windows(2).map(|span| Key { data: bytes[span[0]..].as_ptr(), len: span[1] - span[0] }).collect();
        Self { shape, bytes, list, offsets: ends.into_iter().map(|end| end as i32).collect() }
    }

    pub fn len(&self) -> usize {
        self.list.len()
    }

    /// As many keys as take 256 KB, up to 4096.
    pub fn slice_len(&self) -> usize {
        ((256 << 10) * self.len() / self.bytes.len().max(1)).clamp(1, 4096)
    }

    /// Up to `count` keys from `first` on, read once so that they are in the cache.
    pub fn warm_slice(&self, first: usize, count: usize) -> Work {
        let list = &self.list[first..self.len().min(first + count)];
        let (packed, key_len, len) = match self.shape {
            Shape::Bytes(len) => (list[0].data, len, len * list.len()),
            _ => (std::ptr::null(), 0, list.iter().map(|key| key.len).sum()),
        };
        let offset = list[0].data.addr() - self.bytes.as_ptr().addr();
        black_box(self.bytes[offset..offset + len].iter().step_by(64).fold(0, |all, byte| all ^ byte));
        black_box((self.offsets[first..][..list.len()].iter().max(), list.iter().map(|key| key.len).max()));
        Work {
            packed,
            key_len,
            list: list.as_ptr(),
            offsets: self.offsets[first..].as_ptr(),
            count: list.len(),
            batch: 0,
            answers: std::ptr::null_mut(),
            path: std::ptr::null(),
        }
    }
}

fn write_key(bytes: &mut Vec<u8>, shape: Shape, number: u64) {
    const WORDS: [&str; 8] = ["a", "img", "news", "users", "static", "product", "download", "documentation"];
    let mut random = fastrand::Rng::with_seed(number);
    // A bijection, since random addresses would repeat.
    let mixed = (number as u32).wrapping_mul(0x9e37_79b1);
    let address = (mixed ^ mixed >> 15).wrapping_mul(0x85eb_ca6b).to_le_bytes();
    match shape {
        Shape::Bytes(4) => bytes.extend(address),
        Shape::Dotted => write!(bytes, "{}", std::net::Ipv4Addr::from(address)).expect("a Vec takes all"),
        Shape::Host => {
            write!(bytes, "{}{number}.{}.example", WORDS[random.usize(..4)], WORDS[random.usize(..8)])
                .expect("a Vec takes all");
        }
        Shape::Bytes(len) => {
            let end = bytes.len() + len;
            while bytes.len() < end {
                bytes.extend(random.u64(..).to_le_bytes());
            }
            bytes.truncate(end);
        }
        Shape::Url => {
            write!(bytes, "https://{}.example", WORDS[random.usize(..8)]).expect("a Vec takes all");
            for _ in 0..random.usize(..8) {
                bytes.push(b'/');
                bytes.extend(WORDS[random.usize(..8)].as_bytes());
            }
            write!(bytes, "/{number}").expect("a Vec takes all");
        }
    }
}
