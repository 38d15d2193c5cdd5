//! Inputs off the grid: odd key lengths, batch sizes and fills, through each interface.

use crate::contenders::*;
use crate::driver::Contender;
use crate::keys::Shape;
use crate::race::{Case, Entry, Step, Track};
use crate::table::{Table, case_name, slashed};

const ERROR: f64 = 0.003;

/// One column for each race, and one row for each contender.
fn table(heading: &str, contenders: &[Contender], columns: &[(String, Shape, Vec<Entry>)], steps: &[Step]) -> String {
    let mut table = Table::new(heading, [""].into_iter().chain(columns.iter().map(|column| column.0.as_str())));
    for &contender in contenders {
        let cell = |(_, shape, entries): &(String, Shape, Vec<Entry>)| {
            let entry = entries.iter().find(|entry| entry.contender == contender);
            slashed(steps.iter().map(|&step| entry?.time(*shape, step)))
        };
        table.row([contender.name.into()].into_iter().chain(columns.iter().map(cell)));
    }
    table.finish()
}

pub fn key_lengths(track: &mut Track) -> String {
    let contenders =
        [&[LIBBLOOM][..], &CLASSIC, &[CLASSIC_BATCH], &BLOCKED, &BLOCKED_BATCH, &COUNTING, &[COUNTING_BATCH]].concat();
    let (case, steps) = (Case::new(20_000, ERROR), [Step::Add, Step::Hit, Step::Miss]);
    let columns = [0, 3, 7, 13, 20, 47, 150, 1024, 4096]
        .map(Shape::Bytes)
        .map(|shape| (shape.to_string(), shape, track.race("lengths", &contenders, case, &[shape], &steps)));
    table(
        &format!("Key lengths, {}: ns for add / hit / miss", case_name(case.entries, ERROR)),
        &contenders,
        &columns,
        &steps,
    )
}

pub fn batch_sizes(track: &mut Track) -> String {
    let contenders =
        [&[CLASSIC[0], CLASSIC_BATCH, BLOCKED[0]][..], &BLOCKED_BATCH, &[COUNTING[0], COUNTING_BATCH]].concat();
    let (shape, steps) = (Shape::Bytes(8), [Step::Add, Step::Mixed]);
    let table_at = |entries| {
        let columns = [1, 2, 4, 8, 16, 32, 100, 1_000_000].map(|batch| {
            (
                batch.to_string(),
                shape,
                track.race("batches", &contenders, Case { batch, ..Case::new(entries, ERROR) }, &[shape], &steps),
            )
        });
        table(
            &format!("Keys in a batch, {}: ns for add / check that hits half the time", case_name(entries, ERROR)),
            &contenders,
            &columns,
            &steps,
        )
    };
    [70_000, 20_000_000].map(table_at).concat()
}

pub fn fills(track: &mut Track) -> String {
    let contenders = [&[LIBBLOOM][..], &CLASSIC, &[CLASSIC_BATCH], &BLOCKED, &[BLOCKED_BATCH[0]], &COUNTING].concat();
    let (shape, steps) = (Shape::Bytes(12), [Step::Miss, Step::Mixed]);
    let cases = [70_000, 5_000_000]
        .into_iter()
        .flat_map(|entries| [0.0, 1.0, 4.0].map(|load| Case { load, ..Case::new(entries, ERROR) }));
    let columns: Vec<_> = cases
        .map(|case| {
            (
                format!("{:e}, {}% full", case.entries as f64, case.load * 100.0),
                shape,
                track.race("fills", &contenders, case, &[shape], &steps),
            )
        })
        .collect();
    table(
        &format!("Empty to overfull, 12-byte keys at {ERROR}: ns for miss / check that hits half the time"),
        &contenders,
        &columns,
        &steps,
    )
}
