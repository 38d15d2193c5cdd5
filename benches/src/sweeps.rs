//! Inputs off the grid: one thing varies at a time.

use std::error::Error;
use std::path::Path;

use crate::abi::Operation;
use crate::chart::{Line, draw};
use crate::contenders::*;
use crate::driver::Contender;
use crate::grid::{mean, worst};
use crate::keys::{ABSENT, Keys, Shape};
use crate::race::{Case, Entry, Step, Track};

const ERROR: f64 = 0.003;
const EIGHT: Shape = Shape::Bytes(8);

/// A line for each contender, with a point from each entry.
fn lines<'a>(
    contenders: &[Contender],
    entries: impl Iterator<Item = &'a Entry> + Clone,
    points: impl Fn(&Entry) -> Vec<(f64, f64)>,
) -> Vec<Line> {
    let of = |contender| entries.clone().filter(|entry| entry.contender == contender).flat_map(&points).collect();
    contenders.iter().map(|&contender| (contender, of(contender))).collect()
}

/// A hit costs the same at any fill, so the largest filters get few keys.
fn sparse(entries: u64) -> Case {
    Case { load: (1e6 / entries as f64).min(1.0), ..Case::new(entries, 0.01) }
}

pub fn filter_sizes(track: &mut Track, svg: &Path) -> Result<(), Box<dyn Error>> {
    let contenders =
        [LIBBLOOM, FASTBLOOM, CLASSIC[0], BLOCKED[0], SBBF, BOOST[0], BOOST_BULK[0], BLOCKED_BATCH[0], RANDOM_LINES];
    let races: Vec<_> = (0..10)
        .flat_map(|step| track.race("sizes", &contenders, sparse(10_000 * 3_u64.pow(step)), &[EIGHT], &[Step::Hit]))
        .collect();
    let points =
        |entry: &Entry| entry.time(EIGHT, Step::Hit).map(|time| (entry.bytes as f64 / 1e6, time)).into_iter().collect();
    draw(
        svg,
        ["Checking a present 8-byte key at 1% error", "size of the filter in MB", "ns a key"],
        &lines(&contenders, races.iter(), points),
    )
}

pub fn key_lengths(track: &mut Track, svg: &Path) -> Result<(), Box<dyn Error>> {
    let contenders = [LIBBLOOM, CLASSIC[0], CLASSIC_BATCH, BLOCKED[0], BLOCKED_BATCH[0]];
    let lens: Vec<_> = (1..=40).chain((43..=128).step_by(5)).collect();
    let shapes: Vec<_> = lens.iter().copied().chain([1024]).map(Shape::Bytes).collect();
    let race =
        track.race("lengths", &contenders, Case::new(20_000, ERROR), &shapes, &[Step::Add, Step::Hit, Step::Miss]);
    let points = |entry: &Entry| {
        lens.iter().filter_map(|&len| Some((len as f64, entry.time(Shape::Bytes(len), Step::Hit)?))).collect()
    };
    draw(
        svg,
        ["Checking a present key, 20,000 entries at 0.3%", "bytes of a key", "ns a key"],
        &lines(&contenders, race.iter(), points),
    )
}

/// A growing filter is left out: its memory depends on how lately it has grown.
pub fn memory(track: &mut Track, svg: &Path) -> Result<(), Box<dyn Error>> {
    let contenders = [
        LIBBLOOM,
        BLOCKED[0],
        COUNTING[0],
        WINDOW[0],
        BOOST[0],
        BOOST[2],
        FASTBLOOM,
        COUNTING_PEERS[0],
        COUNTING_PEERS[2],
    ];
    let mut lines: Vec<Line> = contenders.map(|contender| (contender, vec![])).into();
    for case in (2..=18).map(|step| Case::new(900_000, 10_f64.powf(f64::from(-step) / 2.0))) {
        for filter in track.filters(&contenders, case.entries, case.error) {
            let bits = filter.bytes() as f64 * 8.0 / case.entries as f64;
            track.record("memory", filter.contender, case, EIGHT, "bits a key", bits);
            lines
                .iter_mut()
                .filter(|line| line.0 == filter.contender && bits < 300.0)
                .for_each(|line| line.1.push((1.0 / case.error, bits)));
        }
    }
    draw(svg, ["Memory for 900,000 entries", "one false positive in", "bits a key"], &lines)
}

/// The rate of the kinds with removal as they overfill. A cuckoo filter drops keys once it is full, and its line ends there.
pub fn loads(track: &mut Track, svg: &Path) -> Result<(), Box<dyn Error>> {
    const QUERIES: u64 = 400_000;
    let (case, mut lines) = (Case::new(200_000, 0.01), vec![]);
    let absent = Keys::new(EIGHT, ABSENT..ABSENT + QUERIES);
    for filter in track.filters(&[COUNTING[0], COUNTING_PEERS[1], COUNTING_PEERS[3]], case.entries, case.error) {
        let (mut added, mut points) = (0, vec![]);
        for load in [0.5, 0.75, 1.0, 1.1, 1.25, 1.5, 2.0, 3.0, 5.0, 10.0] {
            let keys = (case.entries as f64 * load) as u64;
            filter.run(Operation::Add, &Keys::new(EIGHT, added..keys), 1);
            added = keys;
            if filter.run(Operation::Check, &Keys::new(EIGHT, 0..keys), 1).1 < keys {
                break;
            }
            let rate = filter.run(Operation::Check, &absent, 1).1 as f64 / QUERIES as f64;
            track.record("loads", filter.contender, Case { load, ..case }, EIGHT, "false positives", rate);
            points.push((load, 100.0 * rate));
        }
        lines.push((filter.contender, points));
    }
    draw(svg, ["False positives past the capacity, 200,000 entries at 1%", "keys over capacity", "percent"], &lines)
}

pub fn past_2_to_the_32_bits(track: &mut Track) -> String {
    let steps = [Step::Add, Step::Hit];
    let [libbloom, ours] = &track.race("huge", &[LIBBLOOM, CLASSIC[0]], sparse(600_000_000), &[EIGHT], &steps)[..]
    else {
        return String::new();
    };
    let ratios: Vec<_> =
        steps.iter().filter_map(|&step| Some(libbloom.time(EIGHT, step)? / ours.time(EIGHT, step)?)).collect();
    format!(
        "Past 2^32 bits, adds and hits of a nearly empty classic filter are {} libbloom's, and the worse {}.\n\n",
        mean(&ratios),
        worst(&ratios)
    )
}

pub fn batch_sizes(track: &mut Track) {
    let contenders =
        [&[CLASSIC[0], CLASSIC_BATCH, BLOCKED[0]][..], &BLOCKED_BATCH, &[COUNTING[0], COUNTING_BATCH]].concat();
    for batch in [1, 4, 16, 32, 100, 1000] {
        track.race(
            "batches",
            &contenders,
            Case { batch, ..Case::new(70_000, ERROR) },
            &[EIGHT],
            &[Step::Add, Step::Mixed],
        );
    }
}

pub fn fills(track: &mut Track) {
    let contenders = [&[LIBBLOOM][..], &CLASSIC, &[CLASSIC_BATCH], &BLOCKED, &[BLOCKED_BATCH[0]], &COUNTING].concat();
    for load in [0.0, 1.0, 4.0] {
        track.race(
            "fills",
            &contenders,
            Case { load, ..Case::new(70_000, ERROR) },
            &[Shape::Bytes(12)],
            &[Step::Hit, Step::Miss, Step::Mixed],
        );
    }
}
