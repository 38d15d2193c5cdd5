//! Rust's readers as a source of filters.

use std::io::{self, Read};

use super::read::Source;
use crate::array::Heap;

pub struct Stream<R>(pub R);

impl<R: Read> Source for Stream<R> {
    type Error = io::Error;

    fn remaining(&self) -> Option<u64> {
        None
    }

    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            match self.0.read(buffer) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                result => return result,
            }
        }
    }

    fn append(&mut self, array: &mut Heap, limit: usize) -> io::Result<usize> {
        let mut piece = [0; 8 << 10];
        let limit = limit.min(piece.len());
        let count = self.read(&mut piece[..limit])?;
        Ok(array.append(piece[..count].into()))
    }
}
