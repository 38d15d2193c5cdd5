//! Times the contenders in turn, round after round, so that all meet the same machine.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::time::Duration;

use crate::abi::Operation;
use crate::contenders::COUNTING;
use crate::driver::{Contender, Filter};
use crate::keys::{ABSENT, Keys, Shape};
use crate::table::number;

/// A figure is the median of so many.
pub const ROUNDS: usize = 5;
/// Filters up to this size are filled anew in each round. Larger ones are filled once.
const REFILLED_ENTRIES: u64 = 200_000;
/// A large filter's adds are timed at this many even steps on the way to capacity.
const FILL_STEPS: u64 = 10;
/// Keys for one timed pass.
const SAMPLE: u64 = 20_000;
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    Add,
    Hit,
    Miss,
    /// Present and absent keys in random order.
    Mixed,
    /// While filling.
    CheckThenAdd,
    Remove,
}

/// What one contender did in one case.
pub struct Entry {
    pub contender: Contender,
    pub bytes: u64,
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
    pub drivers: PathBuf,
    only: Vec<String>,
    pub missing: BTreeSet<&'static str>,
    /// Every figure, as CSV.
    pub cells: String,
}

impl Track {
    /// Unless `only` is empty, it holds the names of those who take part.
    pub fn new(drivers: PathBuf, only: Vec<String>) -> Self {
        let cells = "section,contender,entries,error,load,batch,keys,measure,value\n".into();
        Self { drivers, only, missing: BTreeSet::new(), cells }
    }

    /// A time is in ns.
    pub fn record(&mut self, section: &str, who: Contender, case: Case, shape: Shape, measure: &str, value: f64) {
        let Case { entries, error, load, batch } = case;
        let value = if value < 0.1 { format!("{value:.1e}") } else { number(value) };
        self.cells += &format!(
            "\"{section}\",\"{}\",{entries},{error:.1e},{load:.2},{batch},{shape},\"{measure}\",{value}\n",
            who.name
        );
    }

    pub fn filters(&mut self, contenders: &[Contender], entries: u64, error: f64) -> Vec<Filter> {
        let wanted = |contender: &&Contender| {
            let is_best_anyway = contender.driver == "avx2" && bloom::instruction_set() != "avx512";
            !is_best_anyway && (self.only.is_empty() || self.only.iter().any(|name| contender.name == name))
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

    /// Fills each contender's filter, timing `steps` for keys of each shape.
    pub fn race(
        &mut self,
        name: &str,
        contenders: &[Contender],
        case: Case,
        shapes: &[Shape],
        steps: &[Step],
    ) -> Vec<Entry> {
        eprintln!("{name}: {} at {}", case.entries, case.error);
        let mut runners: Vec<_> = self
            .filters(contenders, case.entries, case.error)
            .into_iter()
            .map(|filter| Runner::new(filter, case, steps))
            .collect();
        let large = case.entries > REFILLED_ENTRIES;
        let mut added = if large { fill_once(&mut runners, case, shapes) } else { 0 };
        let mut random = fastrand::Rng::with_seed(7);
        for shape in shapes.iter().flat_map(|&shape| [shape; ROUNDS]) {
            // New keys in every round: a branch predictor can learn ten thousand old ones.
            let first = if large { 0 } else { random.u64(..FILLER / 2) };
            let adds = (!large).then(|| Keys::new(shape, first..first + case.keys()));
            added = if large { added } else { case.keys() };
            let queries = Queries::new(shape, first..first + added, SAMPLE, &mut random);
            runners.iter_mut().for_each(|runner| runner.round(shape, adds.as_ref(), &queries));
        }
        if name == "grid" {
            measure_rates(self, &runners, case);
        }
        for Runner { entry, .. } in &runners {
            for (&shape, &step) in shapes.iter().flat_map(|shape| steps.iter().map(move |step| (shape, step))) {
                entry
                    .time(shape, step)
                    .inspect(|&time| self.record(name, entry.contender, case, shape, &format!("{step:?}"), time));
            }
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
    batch: usize,
}

impl<'a> Runner<'a> {
    fn new(filter: Filter, case: Case, steps: &'a [Step]) -> Self {
        // Touches every page, so that no page fault is timed.
        filter.run_whole(Operation::Reset, c"");
        let entry = Entry { contender: filter.contender, bytes: filter.bytes(), samples: HashMap::new() };
        Self { filter, entry, steps, batch: case.batch }
    }

    fn round(&mut self, shape: Shape, adds: Option<&Keys>, queries: &Queries) {
        if let Some(adds) = adds {
            for (step, operation) in [(Step::CheckThenAdd, Operation::CheckThenAdd), (Step::Add, Operation::Add)] {
                self.filter.run_whole(Operation::Reset, c"");
                self.time(shape, step, operation, adds);
            }
        } else {
            self.filter.run(Operation::Check, &queries.warm_up, 4096);
        }
        for (step, keys) in [(Step::Hit, &queries.hits), (Step::Miss, &queries.misses), (Step::Mixed, &queries.mixed)] {
            if self.steps.contains(&step) {
                let present = self.time(shape, step, Operation::Check, keys);
                assert!(step != Step::Hit || present == keys.len() as u64, "{} lost a key", self.entry.contender.name);
            }
        }
        if self.steps.contains(&Step::Remove) && COUNTING.contains(&self.entry.contender) {
            self.time(shape, Step::Remove, Operation::Remove, &queries.removals);
            self.filter.run(Operation::Add, &queries.removals, 1);
        }
    }

    fn time(&mut self, shape: Shape, step: Step, operation: Operation, keys: &Keys) -> u64 {
        // A batch add is its own check, so it has no such step.
        if step == Step::CheckThenAdd && (self.entry.contender.batch || !self.steps.contains(&step)) {
            self.filter.run(Operation::Fill, keys, 1);
            return 0;
        }
        let (time, present) = self.filter.run(operation, keys, self.batch);
        if keys.len() > 0 {
            self.entry.record(shape, step, time, keys.len());
        }
        present
    }
}

/// Keys of all shapes share one filter. Returns how many of each shape were added.
fn fill_once(runners: &mut [Runner<'_>], case: Case, shapes: &[Shape]) -> u64 {
    let per_step = case.keys() / FILL_STEPS;
    let sample = (per_step / shapes.len() as u64).min(SAMPLE) / 2 * 2;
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
        let half =
            |shape, half| Keys::new(shape, step * sample + half * sample / 2..step * sample + (half + 1) * sample / 2);
        let samples: Vec<_> = shapes.iter().map(|&shape| (shape, half(shape, 0), half(shape, 1))).collect();
        for runner in &mut *runners {
            runner.filter.run(Operation::Check, &warm_up, 4096);
            for (shape, added, checked_first) in &samples {
                runner.time(*shape, Step::Add, Operation::Add, added);
                runner.time(*shape, Step::CheckThenAdd, Operation::CheckThenAdd, checked_first);
            }
        }
        fill_half(runners);
    }
    // The cost of an add changes as a filter fills, so the steps are averaged.
    for samples in runners.iter_mut().flat_map(|runner| runner.entry.samples.values_mut()) {
        *samples = vec![samples.iter().sum::<f64>() / samples.len() as f64];
    }
    sample * FILL_STEPS
}

fn measure_rates(track: &mut Track, runners: &[Runner<'_>], case: Case) {
    const QUERIES: u64 = 300_000;
    let (shape, absent) = (Shape::Bytes(8), Keys::new(Shape::Bytes(8), ABSENT..ABSENT + QUERIES));
    for Runner { filter, entry, .. } in runners {
        track.record(
            "grid",
            entry.contender,
            case,
            shape,
            "bits a key",
            entry.bytes as f64 * 8.0 / case.entries as f64,
        );
        if case.error * QUERIES as f64 >= 100.0 {
            let rate = filter.run(Operation::Check, &absent, 4096).1 as f64 / QUERIES as f64;
            track.record("grid", entry.contender, case, shape, "false positives", rate);
        }
    }
}
