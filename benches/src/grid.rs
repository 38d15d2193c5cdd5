//! The main comparison: sizes, errors and shapes of key, and the ratios drawn from it.

use crate::contenders::*;
use crate::driver::Contender;
use crate::keys::Shape;
use crate::race::{Case, Entry, Step, Track};
use crate::table::{Table, number};

const STEPS: [Step; 5] = [Step::Add, Step::Hit, Step::Miss, Step::CheckThenAdd, Step::Remove];
const OURS: [Contender; 6] = [CLASSIC[0], CLASSIC_BATCH, BLOCKED[0], BLOCKED_BATCH[0], COUNTING[0], COUNTING_BATCH];

pub struct Grid {
    cases: Vec<Case>,
    shapes: Vec<Shape>,
    /// The entries of each case, in a process with one thread and with two.
    alone: Vec<Vec<Entry>>,
    beside_a_thread: Vec<Vec<Entry>>,
}

impl Grid {
    /// Three lengths come from the seed, so that no code can be tuned to them.
    pub fn new(seed: u64, entries: &[f64], errors: &[f64]) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        let lens = [8, random.usize(5..8), random.usize(9..21), random.usize(21..49)];
        Self {
            cases: entries
                .iter()
                .flat_map(|&entries| errors.iter().map(move |&error| Case::new(entries as u64, error)))
                .collect(),
            shapes: lens.map(Shape::Bytes).into_iter().chain([Shape::Dotted, Shape::Host, Shape::Url]).collect(),
            alone: vec![],
            beside_a_thread: vec![],
        }
    }

    pub fn shapes(&self) -> String {
        self.shapes.iter().map(Shape::to_string).collect::<Vec<_>>().join(", ")
    }

    fn run(&self, name: &str, track: &mut Track, contenders: &[Contender]) -> Vec<Vec<Entry>> {
        self.cases.iter().map(|&case| track.race(name, contenders, case, &self.shapes, &STEPS)).collect()
    }

    pub fn run_alone(&mut self, track: &mut Track) {
        let peers = [&[LIBBLOOM, FASTBLOOM, SBBF][..], &BOOST, &BOOST_BULK].concat();
        self.alone = self.run(
            "grid",
            track,
            &[&OURS[..], &[BLOCKED[2], NATIVE, WITH_ANSWERS], &ON_AVX2, &PORTABLE, &peers].concat(),
        );
    }

    pub fn run_beside_a_thread(&mut self, track: &mut Track) {
        self.beside_a_thread = self.run("threaded", track, &[&OURS[..], &PROMISED, &ON_AVX2, &[LIBBLOOM]].concat());
    }

    /// Our speed against that of the fastest peer in each cell, of those within `most_memory` times ours.
    fn ratios(
        &self,
        races: &[Vec<Entry>],
        ours: Contender,
        peers: &[Contender],
        most_memory: f64,
        steps: &[Step],
    ) -> Vec<f64> {
        let mut ratios = Vec::new();
        for entries in races {
            let Some(ours) = entries.iter().find(|entry| entry.contender == ours) else { continue };
            let peers = entries.iter().filter(|entry| {
                peers.contains(&entry.contender) && entry.bytes as f64 <= most_memory * ours.bytes as f64
            });
            for (&shape, &step) in self.shapes.iter().flat_map(|shape| steps.iter().map(move |step| (shape, step))) {
                let best = peers.clone().filter_map(|entry| entry.time(shape, step)).reduce(f64::min);
                ratios.extend(best.zip(ours.time(shape, step)).map(|(theirs, ours)| theirs / ours));
            }
        }
        ratios
    }

    pub fn report(&self) -> String {
        let add_hit_miss = &STEPS[..3];
        let columns = [
            "",
            "one thread",
            "worst cell",
            "a second thread alive",
            "worst cell",
            "and one writer promised",
            "check then add: one thread, two",
        ];
        let mut headline = Table::new("Against libbloom 2.0", columns);
        for ours in OURS.into_iter().chain([WITH_ANSWERS]).chain(ON_AVX2).chain(PORTABLE) {
            let against_libbloom = |steps| {
                [&self.alone, &self.beside_a_thread]
                    .map(|races| self.ratios(races, ours, &[LIBBLOOM], f64::INFINITY, steps))
            };
            let [alone, threaded] = against_libbloom(add_hit_miss);
            if !alone.is_empty() || !threaded.is_empty() {
                let filling = against_libbloom(&[Step::CheckThenAdd]).map(|ratios| mean(&ratios)).join(", ");
                let twin =
                    PROMISED.into_iter().filter(|twin| twin.name.strip_prefix(ours.name) == Some(", one writer"));
                let promised: Vec<_> = twin
                    .flat_map(|twin| self.ratios(&self.beside_a_thread, twin, &[LIBBLOOM], f64::INFINITY, add_hit_miss))
                    .collect();
                headline.row([
                    ours.name.into(),
                    mean(&alone),
                    worst(&alone),
                    mean(&threaded),
                    worst(&threaded),
                    mean(&promised),
                    filling,
                ]);
            }
        }
        let mut others = Table::new("Against others", ["ours", "against", "mean", "worst cell", "cells lost"]);
        for (ours, peers, most_memory, label) in [
            (BLOCKED_BATCH[0], &BOOST_BULK[..], 1.25, "Boost bulk, fastest layout within 1.25 times our memory"),
            (ON_AVX2[3], &BOOST_BULK, 1.25, "the same"),
            (WITH_ANSWERS, &BOOST_BULK, 1.25, "the same"),
            (BLOCKED_BATCH[0], &BOOST_BULK, f64::INFINITY, "Boost bulk, fastest layout of any size"),
            (BLOCKED[0], &[FASTBLOOM], f64::INFINITY, FASTBLOOM.name),
            (NATIVE, &BOOST, f64::INFINITY, "Boost single, fastest layout"),
            (NATIVE, &[SBBF], f64::INFINITY, SBBF.name),
            (BLOCKED[2], &[SBBF], f64::INFINITY, SBBF.name),
        ] {
            let ratios = self.ratios(&self.alone, ours, peers, most_memory, add_hit_miss);
            let lost = format!("{} of {}", ratios.iter().filter(|&&ratio| ratio < 1.0).count(), ratios.len());
            if !ratios.is_empty() {
                others.row([ours.name.into(), label.into(), mean(&ratios), worst(&ratios), lost]);
            }
        }
        headline.finish() + &others.finish()
    }
}

/// The geometric mean.
pub fn mean(ratios: &[f64]) -> String {
    let mean = (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp();
    if ratios.is_empty() { "-".into() } else { format!("**{}x**", number(mean)) }
}

pub fn worst(ratios: &[f64]) -> String {
    ratios.iter().copied().reduce(f64::min).map_or("-".into(), |worst| format!("{}x", number(worst)))
}
