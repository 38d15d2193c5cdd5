//! The main comparison: sizes, errors and shapes of key, and the ratios drawn from it.

use crate::Settings;
use crate::contenders::*;
use crate::driver::Contender;
use crate::keys::Shape;
use crate::race::{Case, Entry, Step, Track};
use crate::table::{Table, case_name, number, slashed};

const SHAPES: [Shape; 5] = [Shape::Bytes(4), Shape::Bytes(8), Shape::Bytes(16), Shape::Bytes(32), Shape::Url];
const STEPS: [Step; 4] = [Step::Add, Step::Hit, Step::Miss, Step::Remove];
const ADD_AND_CHECK: &[Step] = STEPS.split_at(3).0;

/// The entries of each case.
struct Grid(Vec<Vec<Entry>>);

impl Grid {
    fn run(name: &str, track: &mut Track, settings: &Settings, contenders: &[Contender], steps: &[Step]) -> Self {
        let cases = settings
            .entries
            .iter()
            .flat_map(|&entries| settings.errors.iter().map(move |&error| Case::new(entries, error)));
        Self(
            cases
                .map(|case| track.race(name, contenders, case, &SHAPES, steps))
                .filter(|entries| !entries.is_empty())
                .collect(),
        )
    }

    /// One row: our speed against that of the fastest peer in each cell.
    fn summary(
        &self,
        ours: Contender,
        peers: &[Contender],
        label: &str,
        shapes: &[Shape],
        steps: &[Step],
    ) -> Vec<String> {
        let cells = self.0.iter().flat_map(|entries| {
            shapes.iter().flat_map(move |&shape| steps.iter().map(move |&step| (entries, shape, step)))
        });
        let ratios: Vec<_> =
            cells.filter_map(|(entries, shape, step)| ratio(entries, ours, peers, shape, step)).collect();
        let mean = (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp();
        let lost = ratios.iter().filter(|&&ratio| ratio < 1.0).count();
        let figures = match ratios.iter().copied().reduce(f64::min) {
            Some(worst) => {
                [format!("**{}x**", number(mean)), format!("{}x", number(worst)), format!("{lost} of {}", ratios.len())]
            }
            None => ["not run", "-", "-"].map(String::from),
        };
        [ours.name.into(), label.into()].into_iter().chain(figures).collect()
    }

    fn ratios(&self, heading: &str, ours: Contender, peers: &[Contender], steps: &[Step]) -> String {
        let mut table =
            Table::new(heading, ["entries and error".into()].into_iter().chain(SHAPES.map(|shape| shape.to_string())));
        for entries in &self.0 {
            let cells = SHAPES.map(|shape| slashed(steps.iter().map(|&step| ratio(entries, ours, peers, shape, step))));
            table.row([case_name(entries[0].case.entries, entries[0].case.error)].into_iter().chain(cells));
        }
        table.finish()
    }

    fn times(&self) -> String {
        let table_of = |entries: &Vec<Entry>| {
            let case = entries[0].case;
            let columns = ["", "bits a key", "measured rate"]
                .map(String::from)
                .into_iter()
                .chain(SHAPES.map(|shape| shape.to_string()));
            let mut table = Table::new(
                &format!("{}: ns for add / hit / miss / remove", case_name(case.entries, case.error)),
                columns,
            );
            for entry in entries {
                let facts = [
                    entry.contender.name.into(),
                    number(entry.bytes as f64 * 8.0 / case.entries as f64),
                    format!("{:.1e}", entry.false_positive_rate),
                ];
                table.row(
                    facts.into_iter().chain(SHAPES.map(|shape| slashed(STEPS.map(|step| entry.time(shape, step))))),
                );
            }
            table.finish()
        };
        self.0.iter().map(table_of).collect()
    }
}

fn ratio(entries: &[Entry], ours: Contender, peers: &[Contender], shape: Shape, step: Step) -> Option<f64> {
    let best = |group: &[Contender]| {
        entries
            .iter()
            .filter(|entry| group.contains(&entry.contender))
            .filter_map(|entry| entry.time(shape, step))
            .reduce(f64::min)
    };
    Some(best(peers)? / best(&[ours])?)
}

fn summary_table(heading: &str) -> Table {
    Table::new(heading, ["ours", "against", "geometric mean", "worst cell", "cells lost"])
}

pub fn against_peers(track: &mut Track, settings: &Settings) -> String {
    let ours = [
        CLASSIC[0],
        CLASSIC_BATCH,
        BLOCKED[0],
        BLOCKED[2],
        BLOCKED_NATIVE,
        ONE_ROUND,
        BLOCKED_BATCH[0],
        ONE_ROUND_BATCH,
        COUNTING[0],
    ];
    let contenders = [&ours[..], &[LIBBLOOM, FASTBLOOM, SBBF], &BOOST, &BOOST_BULK, &COUNTING_PEERS].concat();
    let grid = Grid::run("grid", track, settings, &contenders, &STEPS);

    let mut summary = summary_table("Ratios over the grid");
    for ours in [CLASSIC[0], CLASSIC_BATCH, BLOCKED[0], BLOCKED_BATCH[0], COUNTING[0]] {
        summary.row(grid.summary(ours, &[LIBBLOOM], LIBBLOOM.name, &SHAPES, ADD_AND_CHECK));
    }
    summary.row(grid.summary(BLOCKED[0], &[FASTBLOOM], "fastbloom, 8-byte keys", &[Shape::Bytes(8)], ADD_AND_CHECK));
    for ours in [BLOCKED_BATCH[0], ONE_ROUND_BATCH] {
        summary.row(grid.summary(ours, &BOOST_BULK, "Boost bulk, fastest layout", &SHAPES, ADD_AND_CHECK));
    }
    for ours in [BLOCKED[2], BLOCKED_NATIVE, ONE_ROUND] {
        summary.row(grid.summary(ours, &BOOST, "Boost single, fastest layout", &SHAPES, ADD_AND_CHECK));
        summary.row(grid.summary(ours, &[SBBF], SBBF.name, &SHAPES, ADD_AND_CHECK));
    }
    summary.row(grid.summary(COUNTING[0], &COUNTING_PEERS, "the faster counting peer, with remove", &SHAPES, &STEPS));
    [
        summary.finish(),
        grid.ratios("The drop-in against libbloom: ratio for add / hit / miss", CLASSIC[0], &[LIBBLOOM], ADD_AND_CHECK),
        grid.ratios(
            "Blocked batches against Boost bulk: ratio for add / hit / miss",
            BLOCKED_BATCH[0],
            &BOOST_BULK,
            ADD_AND_CHECK,
        ),
        grid.times(),
    ]
    .concat()
}

/// The caller has started another thread.
pub fn beside_a_thread(track: &mut Track, settings: &Settings) -> String {
    let grid = Grid::run("beside a thread", track, settings, &[CLASSIC[0], BLOCKED[0], COUNTING[0], LIBBLOOM], &[]);
    let mut summary = summary_table("Add with another thread alive");
    for ours in [CLASSIC[0], BLOCKED[0], COUNTING[0]] {
        summary.row(grid.summary(ours, &[LIBBLOOM], LIBBLOOM.name, &SHAPES, &[Step::Add]));
    }
    summary.finish()
        + &grid.ratios(
            "The drop-in against libbloom with another thread alive: ratio for add",
            CLASSIC[0],
            &[LIBBLOOM],
            &[Step::Add],
        )
}
