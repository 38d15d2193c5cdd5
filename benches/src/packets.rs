//! Batches as packet loops have them: short, and on filters that other work may have pushed out of the cache.

use std::hint::black_box;

use crate::abi::Operation;
use crate::contenders::*;
use crate::grid::{mean, worst};
use crate::keys::{Keys, Shape};
use crate::race::{Case, ROUNDS, Track, median};
use crate::table::Table;

/// Several times the largest cache.
const OTHER_WORK_BYTES: usize = 128 << 20;
const KEYS: u64 = 4096;

pub fn against_boost(track: &mut Track) -> String {
    let (mut table, mut other_work) = (
        Table::new("Batches of 8-byte keys against Boost's, at 1%", ["case", "add", "check", "worst cell"]),
        vec![0_u8; OTHER_WORK_BYTES],
    );
    for (name, sizes, batches, is_cold) in [
        ("4,096 keys, in the cache", &[30_000, 300_000][..], &[4096][..], false),
        ("16 to 256 keys, in the cache", &[30_000, 300_000], &[16, 64, 256], false),
        ("16 to 256 keys, 1 to 8 MB pushed out of the cache", &[800_000, 6_000_000], &[16, 64, 256], true),
    ] {
        let mut ratios = [vec![], vec![]];
        for case in sizes
            .iter()
            .flat_map(|&entries| batches.iter().map(move |&batch| Case { batch, ..Case::new(entries, 0.01) }))
        {
            let filters = track.filters(&[BLOCKED_BATCH[0], BOOST_BULK[0]], case.entries, case.error);
            let [_, _] = filters[..] else { return String::new() };
            for filter in &filters {
                filter.run_whole(Operation::Reset, c"");
                filter.run(Operation::Fill, &Keys::new(Shape::Bytes(8), 1 << 30..(1 << 30) + case.entries / 4), 1);
            }
            for (operation, ratios) in [Operation::Add, Operation::Check].into_iter().zip(&mut ratios) {
                let [ours, theirs] = [&filters[0], &filters[1]].map(|filter| {
                    let times = (0..ROUNDS as u64).map(|round| {
                        let keys = Keys::new(Shape::Bytes(8), round * KEYS..(round + 1) * KEYS);
                        if is_cold {
                            black_box(&mut other_work)
                                .iter_mut()
                                .step_by(64)
                                .for_each(|byte| *byte = byte.wrapping_add(1));
                        }
                        filter.run(operation, &keys, case.batch).0.as_secs_f64() * 1e9 / KEYS as f64
                    });
                    let time = median(&times.collect::<Vec<_>>());
                    track.record("packets", filter.contender, case, Shape::Bytes(8), &format!("{operation:?}"), time);
                    time
                });
                ratios.push(theirs / ours);
            }
        }
        table.row([name.into(), mean(&ratios[0]), mean(&ratios[1]), worst(&ratios.concat())]);
    }
    table.finish()
}
