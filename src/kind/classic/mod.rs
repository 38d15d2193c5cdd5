//! libbloom 2.0's filter. A key's two MurmurHash2 values `a` and `b` pick the bits
//! `(a + i * b) % bits`, for each `i` below `hashes`.

mod by_eights;
mod by_length;
mod estimate;
mod fractions;
pub mod model;
mod murmur;
mod murmur_many;
mod probe;
mod spread;

use core::ffi::CStr;

pub use murmur::murmurhash2;

use self::probe::Fractions;
use super::{Estimate, Layout, Operation, Parts};
use crate::array::Bits;
use crate::error::impossible;
use crate::hash::Hasher;
use crate::plan::Plan;

pub struct Classic;

impl Layout for Classic {
    const NAME: &CStr = c"classic";
    const COMBINES: bool = true;
    const REENTRANT: bool = true;
    const CACHED_BYTES: usize = 8 << 20;

    type Probe<'a, S: Copy> = Fractions<'a, S>;

    #[inline(always)]
    fn fits(plan: &Plan) -> bool {
        plan.hashes > 0 && plan.bits > 0 && (plan.bits - 1) / 8 < plan.bytes as u64
    }

    #[inline(always)]
    fn rounds(plan: &Plan) -> u32 {
        plan.hashes.into()
    }

    #[inline(always)]
    fn probe<S: Copy>(parts: Parts<'_, S>) -> Option<Fractions<'_, S>> {
        Bits::new(parts.array, parts.plan.bits).map(Fractions)
    }

    #[inline(always)]
    fn hasher<S>(parts: Parts<'_, S>) -> Option<impl Hasher> {
        Some(murmur_many::SideBySide { bits: parts.plan.bits })
    }

    fn estimate(parts: Parts<'_>) -> Estimate {
        estimate::of(parts.plan, parts.array)
    }

    #[inline(always)]
    fn one_key<S: Copy>(operation: impl Operation<S>, parts: Parts<'_, S>, key: &[u8]) -> i32 {
        let Some(probe) = Self::probe(parts) else { return impossible(1) };
        by_length::run(operation, probe, key, Self::rounds(parts.plan))
    }
}
