//! The counting filter: the blocked filter's rounds, over four-bit counters.
//!
//! A block is one cache line: two vectors. A lane has sixteen counters, eight in each of them.
//! A counter that reaches 15 has lost count, so it stays there and never costs another key.

use std::convert::identity;

use super::blocked::{cell_numbers, rounds_over_blocks};
use super::{Add, Check, Hash, Insert, Probe, single};
use crate::cells::{Access, Blocks, Cells, Mode};
use crate::cpu::{Isa, Lanes};
use crate::hash::fold::Secret;

const FULL: u32 = 15;

#[derive(Clone, Copy)]
pub struct Counting<'a, M>(Blocks<'a, M, 2>);

impl<'a, M: Access> Counting<'a, M> {
    #[inline(always)]
    pub fn new(cells: Cells<'a, M>) -> Option<Self> {
        Blocks::new(cells).map(Self)
    }
}

/// A key's counters in one vector. Both fields are 0 in lanes whose counter is in the other vector.
#[derive(Clone, Copy)]
struct Counters<L> {
    ones: L,
    fields: L,
}

impl<L: Lanes> Counters<L> {
    /// ```text
    /// shift = 4 * cell, in the first vector; (4 * cell) ^ 32, in the second
    /// ones, fields = 1 << shift, 15 << shift   (0 from 32 on)
    /// ```
    #[inline(always)]
    fn of(isa: impl Isa<Lanes = L>, word: u64) -> [Self; 2] {
        let first = cell_numbers(isa, isa.splat(word as u32), 6, identity).and(isa.splat(60));
        let second = first.xor(isa.splat(32));
        let (one, full) = (isa.splat(1), isa.splat(FULL));
        [
            Self { ones: one.shl(first), fields: full.shl(first) },
            Self { ones: one.shl(second), fields: full.shl(second) },
        ]
    }

    /// `ones`, less those of counters that are full.
    #[inline(always)]
    fn movable(self, lanes: L) -> L {
        self.ones.without(lanes.and(self.fields).eq(self.fields))
    }
}

#[inline(always)]
fn all_above_zero<I: Isa>(isa: I, counters: [Counters<I::Lanes>; 2], block: [I::Lanes; 2]) -> bool {
    block[0].and(counters[0].fields).or(block[1].and(counters[1].fields)).eq(isa.splat(0)).is_zero()
}

impl<M: Access> Probe for Counting<'_, M> {
    rounds_over_blocks!();

    #[inline(always)]
    fn test(self, isa: impl Isa, word: u64) -> bool {
        isa.compactly(
            #[inline(always)]
            move || {
                let [first, second] = self.0.pick(word);
                all_above_zero(isa, Counters::of(isa, word), [first.load(isa), second.load(isa)])
            },
        )
    }
}

impl<M: Mode> Insert for Counting<'_, M> {
    #[inline(always)]
    fn add_key(self, rounds: u32, secret: Secret, key: &[u8]) -> i32 {
        single::run(Add, self, rounds, secret, key)
    }

    #[inline(always)]
    fn set(self, isa: impl Isa, word: u64) -> bool {
        isa.compactly(
            #[inline(always)]
            move || {
                let ([first, second], counters) = (self.0.pick(word), Counters::of(isa, word));
                let before = [
                    first.update(
                        isa,
                        #[inline(always)]
                        |lanes| lanes.add(counters[0].movable(lanes)),
                    ),
                    second.update(
                        isa,
                        #[inline(always)]
                        |lanes| lanes.add(counters[1].movable(lanes)),
                    ),
                ];
                all_above_zero(isa, counters, before)
            },
        )
    }
}

impl<M: Mode> Counting<'_, M> {
    /// Takes back one add of a key, if it seems present, and answers like [`Probe::check_key`].
    #[inline(always)]
    pub fn remove_key(self, rounds: u32, secret: Secret, key: &[u8]) -> i32 {
        single::run(single::Remove, self, rounds, secret, key)
    }

    /// A counter at 0 stays, or it would borrow from its neighbour.
    #[inline(always)]
    pub(super) fn decrement(self, isa: impl Isa, word: u64) {
        isa.compactly(
            #[inline(always)]
            move || {
                for (vector, counters) in self.0.pick(word).into_iter().zip(Counters::of(isa, word)) {
                    vector.update(
                        isa,
                        #[inline(always)]
                        |lanes| {
                            let empty = lanes.and(counters.fields).eq(isa.splat(0));
                            lanes.sub(counters.movable(lanes).without(empty))
                        },
                    );
                }
            },
        );
    }
}
