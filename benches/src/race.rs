//! Times the contenders in turn, round after round, so that all meet the same machine.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::time::Duration;

use criterion::{Criterion, SamplingMode};

use crate::abi::Operation;
use crate::contenders::can_remove;
use crate::driver::{Contender, Filter};
use crate::keys::{ABSENT, Keys, Shape};

/// Filters up to this size are filled anew in each round. Larger ones are filled once.
const REFILLED_ENTRIES: u64 = 2_000_000;
/// A large filter's adds are timed at this many even steps on the way to capacity.
const FILL_STEPS: u64 = 10;
/// Keys for one timed pass over a large filter.
const SAMPLE: u64 = 100_000;
/// Numbers from here on are added untimed.
const FILLER: u64 = 1 << 30;

#[derive(Clone, Copy, PartialEq)]
pub struct Case {
    pub entries: u64,
    pub error: f64,
    /// The keys added, as a share of `entries`.
    pub load: f64,
    /// Keys in each batch call.
    pub batch: usize,
}

impl Case {
    pub fn new(entries: u64, error: f64) -> Self {
        Self { entries, error, load: 1.0, batch: 4096 }
    }

    fn keys(self) -> u64 {
        (self.entries as f64 * self.load) as u64
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Step {
    Add,
    Hit,
    Miss,
    /// Present and absent keys in random order.
    Mixed,
    Remove,
}

/// What one contender did in one case.
pub struct Entry {
    pub contender: Contender,
    pub case: Case,
    pub bytes: u64,
    pub false_positive_rate: f64,
    samples: HashMap<(String, Step), Vec<f64>>,
}

impl Entry {
    /// The median over the rounds, in ns a key.
    pub fn time(&self, shape: Shape, step: Step) -> Option<f64> {
        self.samples.get(&(shape.to_string(), step)).map(|samples| median(samples))
    }

    fn record(&mut self, shape: Shape, step: Step, time: Duration, keys: usize) {
        self.samples.entry((shape.to_string(), step)).or_default().push(time.as_secs_f64() * 1e9 / keys as f64);
    }
}

pub fn median(samples: &[f64]) -> f64 {
    let mut sorted = samples.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted[sorted.len() / 2]
}

pub struct Track {
    criterion: Criterion,
    drivers: PathBuf,
    only: Vec<String>,
    pub missing: BTreeSet<&'static str>,
}

impl Track {
    /// Unless `only` is empty, it holds the starts of the names of those who take part.
    pub fn new(drivers: PathBuf, only: Vec<String>) -> Self {
        let criterion = Criterion::default()
            .output_directory(&drivers.join("criterion"))
            .sample_size(10)
            .nresamples(1001)
            .warm_up_time(Duration::from_millis(20))
            .measurement_time(Duration::from_millis(300));
        Self { criterion, drivers, only, missing: BTreeSet::new() }
    }

    pub fn filters(&mut self, contenders: &[Contender], entries: u64, error: f64) -> Vec<Filter> {
        let wanted = |contender: &&Contender| {
            self.only.is_empty() || self.only.iter().any(|start| contender.name.starts_with(start))
        };
        let mut filters = Vec::new();
        for &contender in contenders.iter().filter(wanted) {
            match Filter::new(&self.drivers, contender, entries, error) {
                Ok(filter) => filters.extend(filter),
                Err(_) => drop(self.missing.insert(contender.name)),
            }
        }
        filters
    }

    /// Has criterion run at least ten rounds, and follow the time that they return from run to run.
    pub fn rounds(&mut self, name: &str, mut round: impl FnMut() -> Duration) {
        let mut group = self.criterion.benchmark_group(name);
        group.sampling_mode(SamplingMode::Flat);
        group.bench_function("round", |bencher| {
            bencher.iter_custom(|count| (0..count).map(|_| round()).sum::<Duration>() + Duration::from_nanos(1))
        });
        group.finish();
    }

    /// Fills each contender's filter, timing `steps` for keys of each shape.
    pub fn race(
        &mut self,
        name: &str,
        contenders: &[Contender],
        case: Case,
        shapes: &[Shape],
        steps: &[Step],
    ) -> Vec<Entry> {
        let mut runners: Vec<_> = self
            .filters(contenders, case.entries, case.error)
            .into_iter()
            .map(|filter| Runner::new(filter, case, steps))
            .collect();
        let large = case.entries > REFILLED_ENTRIES;
        let mut added = if large { fill_once(&mut runners, case, shapes) } else { 0 };
        let mut random = fastrand::Rng::with_seed(7);
        for &shape in shapes {
            self.rounds(
                &format!("{name} {} {:e} {shape} {} {}", case.entries, case.error, case.load, case.batch),
                || {
                    // New keys in every round: a branch predictor can learn ten thousand old ones.
                    let first = if large { 0 } else { random.u64(..FILLER / 2) };
                    let adds = (!large).then(|| Keys::new(shape, first..first + case.keys()));
                    if !large {
                        added = case.keys();
                    }
                    let queries = Queries::new(
                        shape,
                        first..first + added,
                        (if large { SAMPLE } else { case.entries.min(2 * SAMPLE) }).max(case.batch as u64),
                        &mut random,
                    );
                    runners.iter_mut().map(|runner| runner.round(shape, adds.as_ref(), &queries)).sum()
                },
            );
        }
        if steps.contains(&Step::Miss) {
            measure_rates(&mut runners, case);
        }
        runners.into_iter().map(|runner| runner.entry).collect()
    }
}

struct Queries {
    hits: Keys,
    misses: Keys,
    mixed: Keys,
    /// Untimed, to bring the page tables back into the cache after the other contenders.
    warm_up: Keys,
    /// Distinct keys that were added.
    removals: Keys,
}

impl Queries {
    fn new(shape: Shape, added: std::ops::Range<u64>, count: u64, random: &mut fastrand::Rng) -> Self {
        let mut draw = |count, present_in_8: u8| {
            let numbers = (0..count).map(|_| {
                if !added.is_empty() && random.u8(..8) < present_in_8 {
                    random.u64(added.clone())
                } else {
                    random.u64(ABSENT..2 * ABSENT)
                }
            });
            Keys::new(shape, numbers)
        };
        let (hits, misses, mixed) = (draw(if added.is_empty() { 0 } else { count }, 8), draw(count, 0), draw(count, 4));
        let warm_up = draw(2 * count, 0);
        let removed = (count / 4).min(added.end - added.start);
        let first = random.u64(added.start..=added.end - removed);
        Self { hits, misses, mixed, warm_up, removals: Keys::new(shape, first..first + removed) }
    }
}

struct Runner<'a> {
    filter: Filter,
    entry: Entry,
    steps: &'a [Step],
}

impl<'a> Runner<'a> {
    fn new(filter: Filter, case: Case, steps: &'a [Step]) -> Self {
        // Touches every page, so that no page fault is timed.
        filter.run_whole(Operation::Reset, c"");
        let entry = Entry {
            contender: filter.contender,
            case,
            bytes: filter.bytes(),
            false_positive_rate: f64::NAN,
            samples: HashMap::new(),
        };
        Self { filter, entry, steps }
    }

    fn round(&mut self, shape: Shape, adds: Option<&Keys>, queries: &Queries) -> Duration {
        let mut total = Duration::ZERO;
        if let Some(adds) = adds {
            self.filter.run_whole(Operation::Reset, c"");
            total += self.time(shape, Step::Add, Operation::Add, adds).0;
        } else {
            self.filter.run(Operation::Check, &queries.warm_up, 4096);
        }
        for (step, keys) in [(Step::Hit, &queries.hits), (Step::Miss, &queries.misses), (Step::Mixed, &queries.mixed)] {
            if self.steps.contains(&step) {
                let (time, present) = self.time(shape, step, Operation::Check, keys);
                assert!(step != Step::Hit || present == keys.len() as u64, "{} lost a key", self.entry.contender.name);
                total += time;
            }
        }
        if self.steps.contains(&Step::Remove) && can_remove(self.entry.contender) {
            total += self.time(shape, Step::Remove, Operation::Remove, &queries.removals).0;
            self.filter.run(Operation::Add, &queries.removals, 1);
        }
        total
    }

    fn time(&mut self, shape: Shape, step: Step, operation: Operation, keys: &Keys) -> (Duration, u64) {
        let (time, present) = self.filter.run(operation, keys, self.entry.case.batch);
        if keys.len() > 0 {
            self.entry.record(shape, step, time, keys.len());
        }
        (time, present)
    }
}

/// Keys of all shapes share one filter. Returns how many of each shape were added.
fn fill_once(runners: &mut [Runner<'_>], case: Case, shapes: &[Shape]) -> u64 {
    let per_step = case.keys() / FILL_STEPS;
    let sample = (per_step / shapes.len() as u64).min(SAMPLE.max(case.batch as u64));
    let half_filler = (per_step - sample * shapes.len() as u64) / 2;
    let mut next_filler = FILLER;
    let mut fill_half = |runners: &[Runner<'_>]| {
        let filler = Keys::new(Shape::Bytes(8), next_filler..next_filler + half_filler);
        next_filler += half_filler;
        runners.iter().for_each(|runner| _ = runner.filter.run(Operation::Fill, &filler, 1));
    };
    for step in 0..FILL_STEPS {
        fill_half(runners);
        let warm_up = Keys::new(Shape::Bytes(8), ABSENT + 2 * step * SAMPLE..ABSENT + 2 * (step + 1) * SAMPLE);
        let samples: Vec<_> =
            shapes.iter().map(|&shape| (shape, Keys::new(shape, step * sample..(step + 1) * sample))).collect();
        for runner in &mut *runners {
            runner.filter.run(Operation::Check, &warm_up, 4096);
            samples.iter().for_each(|(shape, keys)| _ = runner.time(*shape, Step::Add, Operation::Add, keys));
        }
        fill_half(runners);
    }
    // The cost of an add changes as a filter fills, so the steps are averaged.
    for samples in runners.iter_mut().flat_map(|runner| runner.entry.samples.values_mut()) {
        *samples = vec![samples.iter().sum::<f64>() / samples.len() as f64];
    }
    sample * FILL_STEPS
}

fn measure_rates(runners: &mut [Runner<'_>], case: Case) {
    let count = (20.0 / case.error).clamp(3e5, 2e7) as u64;
    let absent = Keys::new(Shape::Bytes(8), ABSENT..ABSENT + count);
    for runner in runners {
        runner.entry.false_positive_rate = runner.filter.run(Operation::Check, &absent, 4096).1 as f64 / count as f64;
    }
}
