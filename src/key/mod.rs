//! The types that Rust programs use as keys.

mod fields;

use core::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, SocketAddrV4, SocketAddrV6};

use arrayvec::ArrayVec;

pub use self::fields::Fields;
use crate::array::Slice;
use crate::batch::Keys;

/// How many keys are turned into bytes at a time. Their slices lie on the stack.
pub const CHUNK: usize = 256;

/// A value that stands for a string of bytes. C finds the same key by the same bytes.
///
/// | type | bytes |
/// |---|---|
/// | any `AsRef<[u8]>`: strings, byte slices and byte arrays | those; a string has no NUL at its end |
/// | `u8` to `u128`, `i8` to `i128` | little-endian at the type's width, as C has them in memory |
/// | `usize`, `isize` | those of a `u64` or `i64`, on every platform |
/// | `Ipv4Addr`, `Ipv6Addr`, `IpAddr` | 4 or 16 in network order, as in `in_addr` and `in6_addr` |
/// | `char` | those of its code point as a `u32` |
/// | `SocketAddr`, `SocketAddrV4`, `SocketAddrV6` | those of the address, and then the port in network order |
/// | tuples of 2 to 6 keys | for each field of up to 31 bytes, its length in one byte and then its bytes; for a longer one, the byte 255 and then its hashes by rapidhash V3 Micro with the seeds 0 and 1, as two `u64` |
///
/// So `7_u32` and `7_u64` are different keys, and a bare `7` is an `i32`. An IPv4 address differs
/// from its IPv6 form; `IpAddr::to_canonical` makes them one.
///
/// The standard `Hash` trait is not used, because its bytes change between platforms and releases of Rust. A stored
/// filter would then lose its keys.
///
/// `Via` only keeps the rows apart, and is always inferred. A type of your own leaves it out. See [`Fields`] for a
/// struct of several fields.
///
/// ```
/// struct UserId(u64);
///
/// impl bloom::Key for UserId {
///     fn key_bytes(&self) -> impl AsRef<[u8]> {
///         self.0.to_le_bytes()
///     }
/// }
///
/// let filter = bloom::Filter::blocked(1000, 1e-6)?;
/// filter.add(&UserId(7));
/// assert!(filter.check(UserId(7)) && filter.check(7_u64) && !filter.check(7_u32));
/// # Ok::<(), bloom::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a key",
    note = "implement `bloom::Key` for it, or pass its bytes"
)]
pub trait Key<Via = ByValue>: Sized {
    /// The bytes that are hashed.
    fn key_bytes(&self) -> impl AsRef<[u8]>;

    /// Shows `visit` all keys in order, in one or more batches. The program's own code runs only between those.
    #[doc(hidden)]
    fn in_batches(keys: &[Self], mut visit: impl FnMut(Keys<'_>)) {
        for keys in keys.chunks(CHUNK) {
            let bytes: ArrayVec<_, CHUNK> = keys.iter().map(Self::key_bytes).collect();
            visit(Keys::Listed(&bytes.iter().map(|bytes| Slice::of(bytes.as_ref())).collect::<ArrayVec<_, CHUNK>>()));
        }
    }
}

/// See [`Key`].
pub enum ByValue {}

/// See [`Key`].
pub enum ByAsRef {}

/// See [`Key`].
pub enum ByRef {}

impl<K: Key> Key<ByRef> for &K {
    #[inline(always)]
    fn key_bytes(&self) -> impl AsRef<[u8]> {
        K::key_bytes(self)
    }
}

impl<T: AsRef<[u8]>> Key<ByAsRef> for T {
    #[inline(always)]
    fn key_bytes(&self) -> impl AsRef<[u8]> {
        self.as_ref()
    }

    fn in_batches(keys: &[Self], mut visit: impl FnMut(Keys<'_>)) {
        for keys in keys.chunks(CHUNK) {
            visit(Keys::Listed(&keys.iter().map(|key| Slice::of(key.as_ref())).collect::<ArrayVec<_, CHUNK>>()));
        }
    }
}

macro_rules! by_value {
    ($type:ty, |$key:ident| $bytes:expr $(, $batch:item)?) => {
        impl Key for $type {
            #[inline(always)]
            fn key_bytes(&self) -> impl AsRef<[u8]> {
                let $key = *self;
                $bytes
            }

            $(#[inline(always)] $batch)?
        }
    };
}

/// Every target is little-endian, so a slice of these is already its keys back to back.
macro_rules! integers {
    ($($type:ty),*) => {$(
        by_value!($type, |key| key.to_le_bytes(), fn in_batches(keys: &[Self], mut visit: impl FnMut(Keys<'_>)) {
            visit(Keys::of_values(keys));
        });
    )*};
}

integers!(u8, u16, u32, u64, u128, i8, i16, i32, i64, i128);
by_value!(usize, |key| (key as u64).to_le_bytes());
by_value!(isize, |key| (key as i64).to_le_bytes());
by_value!(Ipv4Addr, |key| key.octets());
by_value!(Ipv6Addr, |key| key.octets());
by_value!(IpAddr, |key| match key {
    IpAddr::V4(address) => ArrayVec::from_iter(address.octets()),
    IpAddr::V6(address) => ArrayVec::from(address.octets()),
});
by_value!(char, |key| u32::from(key).to_le_bytes());
by_value!(SocketAddr, |key| socket_bytes(key));
by_value!(SocketAddrV4, |key| socket_bytes(key.into()));
by_value!(SocketAddrV6, |key| socket_bytes(key.into()));

fn socket_bytes(socket: SocketAddr) -> ArrayVec<u8, 18> {
    socket.ip().key_bytes().as_ref().iter().copied().chain(socket.port().to_be_bytes()).collect()
}
