//! This library, through its Rust API.

use std::ffi::CStr;
use std::hint::black_box;
use std::slice;

use bloom::{Error, Filter, Params, View};

use crate::abi::{Operation, Work};
use crate::{AnyKey, Contender, Driver, Handle};

type Init = fn(u64, f64) -> Result<Filter<'static>, Error>;

struct Ours {
    filter: Filter<'static>,
    other: Filter<'static>,
    init: Init,
    stored: Vec<u8>,
}

pub fn new(variant: &str, entries: usize, error: f64) -> Option<Handle> {
    let init: Init = match variant {
        "classic" => |entries, error| Filter::classic(entries as u32, error),
        "blocked" => Filter::blocked,
        "growing" => Filter::growing,
        "window" => Filter::window,
        "live" => |entries, error| {
            let path = format!("/dev/shm/bloom-bench-{}", std::process::id());
            // SAFETY: the file is ours, and has no name once it is open.
            let live = unsafe { Filter::open(&path, Some(&Params::default().entries(entries).error(error).plan()?)) };
            std::fs::remove_file(path).ok().map_or(Err(Error::NotAFilter), |()| live)
        },
        "many" => return Some(Box::new(Many::new(entries as u64, error)?)),
        "counting" => Filter::counting,
        _ => return None,
    };
    let make = || init(entries as u64, error).ok();
    Some(Box::new(Ours { filter: make()?, other: make()?, init, stored: Vec::new() }))
}

/// A thousand full filters.
struct Many(Vec<Filter<'static>>);

impl Many {
    fn new(entries: u64, error: f64) -> Option<Self> {
        let full = |number: u64| {
            let filter = Filter::blocked(entries, error).ok()?;
            (0..entries).for_each(|key| _ = filter.add([number, key].map(u64::to_le_bytes).as_flattened()));
            Some(filter)
        };
        (0..1000).map(full).collect::<Option<_>>().map(Self)
    }
}

impl Driver for Many {
    fn size(&self) -> usize {
        self.0.iter().map(|filter| filter.plan().bytes()).sum()
    }

    fn run(&mut self, _: Operation, work: &Work) -> Option<usize> {
        let (list, mut answers) = (Vec::from_iter(&self.0), vec![false; self.0.len()]);
        work.list().iter().map(|key| Filter::check_each(&list, key, Some(&mut answers)).ok()).sum()
    }
}

impl Ours {
    fn batches(&mut self, add: bool, work: &Work, batch: usize) -> Result<usize, Error> {
        let mut present = 0;
        for first in (0..work.count).step_by(batch) {
            let (last, len) = ((first + batch).min(work.count), work.key_len);
            // SAFETY: the harness passes room for an answer to each key.
            let answers = (!add).then(|| unsafe { slice::from_raw_parts_mut(work.answers, last - first) });
            present += match (work.packed().filter(|_| len > 0), add) {
                (Some(keys), true) => self.filter.add_many_mut(&keys[first * len..last * len], len, answers),
                (Some(keys), false) => self.filter.check_many(&keys[first * len..last * len], len, answers),
                (None, true) => self.filter.add_keys_mut(&work.list()[first..last], answers),
                (None, false) => self.filter.check_keys(&work.list()[first..last], answers),
            }?;
        }
        Ok(present)
    }
}

impl Contender for Ours {
    fn bytes(&self) -> usize {
        self.filter.plan().bytes()
    }

    fn reset(&mut self) {
        self.filter.reset();
    }

    #[inline(always)]
    fn add(&mut self, key: &impl AnyKey) -> bool {
        self.filter.add_mut(key.bytes())
    }

    #[inline(always)]
    fn check(&self, key: &impl AnyKey) -> bool {
        self.filter.check(key.bytes())
    }

    #[inline(always)]
    fn remove(&mut self, key: &impl AnyKey) -> bool {
        self.filter.remove_mut(key.bytes()) == Ok(true)
    }

    fn other(&mut self, operation: Operation, work: &Work) -> Option<usize> {
        fn done<T>(result: Result<T, Error>) -> Option<usize> {
            black_box(result).ok().map(|_| 0)
        }
        // SAFETY: the harness passes a C string with the operations that use one.
        let path = || unsafe { CStr::from_ptr(work.path) }.to_str().unwrap_or_default();
        match operation {
            Operation::Add | Operation::Check => self.batches(operation == Operation::Add, work, work.batch).ok(),
            Operation::Fill => self.batches(true, work, work.count).ok(),
            Operation::InitAndFree => done((self.init)(self.filter.plan().entries(), self.filter.plan().error())),
            Operation::Merge => done(self.other.merge_mut(&self.filter)),
            Operation::Intersect => done(self.other.intersect_mut(&self.filter)),
            Operation::Stats => done(Ok(self.filter.stats())),
            Operation::Copy => done(self.filter.try_clone()),
            Operation::Save => done(self.filter.save(path())),
            Operation::Load => done(Filter::load(path())),
            // SAFETY: the harness does not write to the file meanwhile.
            Operation::Map => done(unsafe { View::map(path()) }),
            Operation::Serialize => {
                self.stored.resize(self.filter.serialized_len(), 0);
                done(self.filter.serialize(&mut self.stored))
            }
            Operation::Deserialize => done(Filter::deserialize(&self.stored)),
            Operation::View => done(View::from_bytes(&self.stored)),
            Operation::Remove | Operation::CheckThenAdd | Operation::Reset | Operation::Advance => None,
        }
    }
}
