//! With serde, a filter is one string of bytes: those of its file, with their checksum.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

use super::Filter;
use crate::Error;
use crate::sys::Buffer;

impl<A> Serialize for Filter<'_, A> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        loop {
            let mut buffer = Buffer::zeroed(self.serialized_len()).map_err(ser::Error::custom)?;
            match Filter::serialize(self, &mut buffer) {
                // Another thread has made it grow.
                Err(Error::BufferTooSmall) => {}
                result => return serializer.serialize_bytes(&buffer[..result.map_err(ser::Error::custom)?]),
            }
        }
    }
}

impl<'de> Deserialize<'de> for Filter<'_> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Filter::deserialize(&serde_bytes::ByteBuf::deserialize(deserializer)?).map_err(de::Error::custom)
    }
}
