//! Whole jobs, each against what a user would otherwise pick, and through each interface.

use crate::abi::Operation;
use crate::contenders::*;
use crate::driver::Contender;
use crate::grid::{mean, worst};
use crate::keys::{ABSENT, Keys, Shape};
use crate::race::{Case, Track};
use crate::table::Table;

/// Filters take turns at this many keys.
const TURN: u64 = 200_000;

/// An operation on so many keys, from this number on.
type Phase = (&'static str, Operation, u64, u64);

/// Runs the phases in order on fresh filters, and returns each contender's ns a key in each.
fn run(
    track: &mut Track,
    job: &str,
    contenders: &[Contender],
    case: Case,
    shape: Shape,
    phases: &[Phase],
) -> Vec<(Contender, Vec<f64>)> {
    eprintln!("{job}");
    let filters = track.filters(contenders, case.entries, case.error);
    let mut times = vec![vec![0.0; phases.len()]; filters.len()];
    for (phase, &(name, operation, first, count)) in phases.iter().enumerate() {
        for start in (first..first + count).step_by(TURN as usize) {
            let keys = Keys::new(shape, start..(start + TURN).min(first + count));
            for (filter, times) in filters.iter().zip(&mut times) {
                times[phase] += filter.run(operation, &keys, case.batch).0.as_secs_f64() * 1e9 / count as f64;
            }
        }
        filters
            .iter()
            .zip(&times)
            .for_each(|(filter, times)| track.record(job, filter.contender, case, shape, name, times[phase]));
    }
    filters.iter().map(|filter| filter.contender).zip(times).collect()
}

pub fn all(track: &mut Track) -> String {
    let mut table = Table::new("Whole jobs", ["job", "ours", "against", "mean", "worst phase"]);
    let mut job =
        |name: &str, ours: &[&[Contender]], (label, peers): (&str, &[Contender]), case, shape, phases: &[Phase]| {
            let times = run(track, name, &[&ours.concat(), peers].concat(), case, shape, phases);
            let best = |group: &[Contender], phase: usize| {
                times.iter().filter(|(who, _)| group.contains(who)).map(|(_, times)| times[phase]).reduce(f64::min)
            };
            for ours in ours {
                let ratios: Vec<_> = (0..phases.len())
                    .filter_map(|phase| Some(best(peers, phase)? / best(&ours[..1], phase)?))
                    .collect();
                table.row([name.into(), ours[0].name.into(), label.into(), mean(&ratios), worst(&ratios)]);
            }
        };
    let filling = |keys| {
        [
            ("add", Operation::Add, 0, keys),
            ("hit", Operation::Check, 0, keys / 10),
            ("miss", Operation::Check, ABSENT, keys / 10),
        ]
    };
    let (eight, ten_million) = (Shape::Bytes(8), Case::new(10_000_000, 0.01));

    let peers = ("the fastest of five crates with removal", &COUNTING_PEERS[..]);
    job(
        "a firewall's 1e7 addresses",
        &[&COUNTING, &[COUNTING_BATCH]],
        peers,
        ten_million,
        Shape::Bytes(4),
        &[&filling(10_000_000)[..], &[("remove", Operation::Remove, 0, 1_000_000)]].concat(),
    );
    job(
        "growing from 1e3 to 1e7 keys",
        &[&GROWING, &GROWING_BATCH],
        (GROWABLE.name, &[GROWABLE]),
        Case::new(1000, 0.01),
        eight,
        &filling(10_000_000),
    );
    for (name, entries, error) in
        [("a window of 1e5 at 1%", 100_000, 0.01), ("a window of 1e6 at 1e-6", 1_000_000, 1e-6)]
    {
        let stream = [("check then add", Operation::CheckThenAdd, 0, 4_000_000)];
        job(
            name,
            &[&WINDOW, &[TIMED]],
            (ROTATING.name, &[ROTATING]),
            Case::new(entries, error),
            Shape::Bytes(32),
            &stream,
        );
    }
    job(
        "one key against 1,000 filters",
        &[&EACH],
        ("a loop", &[EACH_BY_LOOP]),
        Case::new(1000, 0.01),
        Shape::Bytes(20),
        &[("check", Operation::Check, 0, 20_000)],
    );
    job(
        "an Arrow column of 1e6 host names",
        &[&[COLUMN]],
        ("a batch of ready keys", &[BLOCKED_BATCH[0]]),
        Case::new(1_000_000, 0.01),
        Shape::Host,
        &filling(1_000_000),
    );
    job("1e7 keys in a live file", &[&LIVE], (LIBBLOOM.name, &[LIBBLOOM]), ten_million, eight, &filling(10_000_000));
    table.finish()
}
