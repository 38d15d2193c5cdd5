//! How two arrays of counters merge and intersect.

use crate::array::Combine;
use crate::simd::{Isa, Lanes, Shifts};

/// Applies `rule` to the even counters and to the odd ones, each with a byte to itself.
#[inline(always)]
fn each_counter<I: Isa>(
    isa: I,
    ours: I::Lanes,
    theirs: I::Lanes,
    rule: impl Fn(I::Lanes, I::Lanes) -> I::Lanes,
) -> I::Lanes {
    let (low, four) = (isa.splat(0x0f0f_0f0f), isa.splat(4));
    let even = rule(ours.and(low), theirs.and(low)).and(low);
    let odd = rule(ours.shr(four).and(low), theirs.shr(four).and(low)).and(low);
    even.or(odd.shl(four))
}

/// 15 in each byte that has the bit of 16 set, 0 in the others.
#[inline(always)]
fn where_carried<I: Isa>(isa: I, bytes: I::Lanes) -> I::Lanes {
    let carries = bytes.and(isa.splat(0x1010_1010));
    carries.sub(carries.shr(isa.splat(4)))
}

/// Merges arrays of counters: `min(ours + theirs, 15)`.
#[derive(Clone, Copy)]
pub struct CappedSum;

impl Combine for CappedSum {
    #[inline(always)]
    fn apply<I: Isa>(self, isa: I, ours: I::Lanes, theirs: I::Lanes) -> I::Lanes {
        each_counter(
            isa,
            ours,
            theirs,
            #[inline(always)]
            |a, b| a.add(b).or(where_carried(isa, a.add(b))),
        )
    }
}

/// Intersects arrays of counters: `min(ours, theirs)`.
#[derive(Clone, Copy)]
pub struct Minimum;

impl Combine for Minimum {
    #[inline(always)]
    fn apply<I: Isa>(self, isa: I, ours: I::Lanes, theirs: I::Lanes) -> I::Lanes {
        each_counter(
            isa,
            ours,
            theirs,
            #[inline(always)]
            |a, b| {
                // `16 + a - b` keeps its bit of 16 exactly where a >= b.
                let excess = a.or(isa.splat(0x1010_1010)).sub(b);
                a.sub(excess.and(where_carried(isa, excess)))
            },
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simd::Portable;

    fn assert_for_all_bytes(rule: impl Combine, expected: impl Fn(u8, u8) -> u8) {
        for (a, b) in (0..=255_u8).flat_map(|a| (0..=255_u8).map(move |b| (a, b))) {
            let byte = expected(a & 15, b & 15) | expected(a >> 4, b >> 4) << 4;
            let lanes = |byte| Portable.splat(u32::from_le_bytes([byte; 4]));
            assert_eq!(rule.apply(Portable, lanes(a), lanes(b)), lanes(byte), "{a:#x} and {b:#x}");
        }
    }

    #[test]
    fn counters_combine_without_disturbing_their_neighbours() {
        assert_for_all_bytes(CappedSum, |a, b| (a + b).min(15));
        assert_for_all_bytes(Minimum, u8::min);
    }
}
