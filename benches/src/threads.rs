//! Two threads adding to one filter, against one.

use std::thread;
use std::time::Instant;

use crate::abi::Operation;
use crate::contenders::*;
use crate::keys::{Keys, Shape};
use crate::race::{Case, ROUNDS, Track, median};
use crate::table::number;

const KEYS_PER_THREAD: u64 = 500_000;

pub fn two_writers(track: &mut Track) -> String {
    let (case, shape, mut gains) = (Case::new(50_000_000, 0.01), Shape::Bytes(8), vec![]);
    for filter in track.filters(
        &[CLASSIC[0], BLOCKED[0], BLOCKED_BATCH[0], COUNTING[0], GROWING[0], WINDOW[0]],
        case.entries,
        case.error,
    ) {
        filter.run_whole(Operation::Reset, c"");
        let mut numbers = (0..).step_by(KEYS_PER_THREAD as usize);
        let [one, two] = [1, 2].map(|threads| {
            let mut round = || {
                let shares: Vec<_> = numbers
                    .by_ref()
                    .take(threads)
                    .map(|first| Keys::new(shape, first..first + KEYS_PER_THREAD))
                    .collect();
                let start = Instant::now();
                thread::scope(|scope| {
                    shares[1..]
                        .iter()
                        .for_each(|keys| _ = scope.spawn(|| filter.run(Operation::Add, keys, case.batch)));
                    filter.run(Operation::Add, &shares[0], case.batch);
                });
                start.elapsed().as_secs_f64() * 1e9 / (threads as u64 * KEYS_PER_THREAD) as f64
            };
            let time = median(&[(); ROUNDS].map(|()| round()));
            track.record("writers", filter.contender, case, shape, &format!("add in {threads} threads"), time);
            time
        });
        gains.push(format!("{} {}x", filter.contender.name, number(one / two)));
    }
    format!("Two writers against one that stores atomically, on 5e7 entries: {}.\n\n", gains.join(", "))
}
