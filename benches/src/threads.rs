//! Two threads adding to one filter, against one.

use std::thread;
use std::time::Instant;

use crate::abi::Operation;
use crate::contenders::*;
use crate::keys::{Keys, Shape};
use crate::race::{Track, median};
use crate::table::{Table, case_name, number};

const ENTRIES: u64 = 200_000_000;
const KEYS_PER_THREAD: u64 = 1_000_000;

pub fn two_writers(track: &mut Track) -> String {
    let mut table = Table::new(
        &format!("Two writers, {}: ns an add", case_name(ENTRIES, 0.01)),
        ["", "one thread", "two threads", "gain"],
    );
    for filter in track.filters(&[BLOCKED[0], BLOCKED_BATCH[0], COUNTING[0], CLASSIC[0]], ENTRIES, 0.01) {
        filter.run_whole(Operation::Reset, c"");
        let mut next_key = 0;
        // One thread goes first, since a classic filter changes its ways once two writers have met.
        let [one, two] = [1, 2].map(|threads| {
            let mut samples = Vec::new();
            track.rounds(&format!("{} with {threads} writers", filter.contender.name), || {
                let mut fresh_keys = || {
                    next_key += KEYS_PER_THREAD;
                    Keys::new(Shape::Bytes(8), next_key - KEYS_PER_THREAD..next_key)
                };
                let shares: Vec<_> = (0..threads).map(|_| fresh_keys()).collect();
                let start = Instant::now();
                thread::scope(|scope| {
                    shares.iter().for_each(|keys| _ = scope.spawn(|| filter.run(Operation::Add, keys, 4096)))
                });
                let time = start.elapsed();
                samples.push(time.as_secs_f64() * 1e9 / (threads * KEYS_PER_THREAD) as f64);
                time
            });
            median(&samples)
        });
        table.row([filter.contender.name.into(), number(one), number(two), format!("{}x", number(one / two))]);
    }
    table.finish()
}
