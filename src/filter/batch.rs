//! Adding and checking many keys in one call.

use super::Filter;
use crate::array::{Array, Chunks, Frame, Sharing, SoleWriter, with_stores};
use crate::batch::{self, Keys, Packed, Stages, count_present};
use crate::error::impossible;
use crate::hash::Hashes;
use crate::kind::{Add, Check, Layout, Operation, Probe, with_layout};
use crate::simd::dispatch;
use crate::{Error, Key, Plan};

/// A sole writer holds signals back for at most so many keys.
const KEYS_WITHOUT_SIGNALS: usize = 1 << 14;

impl<A> Filter<'_, A> {
    /// Checks keys of `key_len` bytes that lie back to back, and returns how many may be present.
    ///
    /// The answers are exactly those of a loop over [`check`](Filter::check).
    ///
    /// ```
    /// let filter = bloom::Filter::blocked(1000, 1e-6)?;
    /// let addresses = [[192, 0, 2, 1], [192, 0, 2, 2], [192, 0, 2, 3]];
    /// filter.add_many(addresses[..2].as_flattened(), 4, None)?;
    ///
    /// let mut answers = [false; 3];
    /// assert_eq!(filter.check_many(addresses.as_flattened(), 4, Some(&mut answers))?, 2);
    /// assert_eq!(answers, [true, true, false]);
    /// # Ok::<(), bloom::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::BadLength`] unless `keys` is a whole number of keys, and `answers` has one place for each.
    #[inline]
    pub fn check_many(&self, keys: &[u8], key_len: usize, answers: Option<&mut [bool]>) -> Result<usize, Error> {
        self.check_reporting(packed(keys, key_len)?, answers)
    }

    /// [`check_many`](Filter::check_many) for a slice of any [`Key`].
    ///
    /// # Errors
    /// [`Error::BadLength`] unless `answers` has one place for each key.
    #[inline]
    pub fn check_keys<Via>(&self, keys: &[impl Key<Via>], answers: Option<&mut [bool]>) -> Result<usize, Error> {
        self.check_reporting(Key::batch(keys), answers)
    }

    #[inline]
    fn check_reporting(&self, keys: impl Keys, answers: Option<&mut [bool]>) -> Result<usize, Error> {
        Ok(self.check_batch(keys, report_to(answers, keys)?))
    }

    #[inline(always)]
    pub(crate) fn check_batch(&self, keys: impl Keys, report: impl FnMut(&[bool])) -> usize {
        let probe = |hashes: Hashes<'_>, answers: &mut [bool]| {
            probe_chunk(Check, &self.plan, self.memory.frame(), self.memory.array(), hashes, answers)
        };
        self.batch(keys, report, |key| self.check_any(key), true, &probe)
    }

    /// `one` answers for a key, and `probe` for a chunk of hashes.
    #[inline(always)]
    fn batch(
        &self,
        keys: impl Keys,
        mut report: impl FnMut(&[bool]),
        one: impl Fn(&[u8]) -> i32,
        stops_early: bool,
        probe: &dyn Fn(Hashes<'_>, &mut [bool]) -> usize,
    ) -> usize {
        if batch::pays(self.plan.bytes, keys.count()) {
            return with_layout!(self.plan, |L| in_stages::<L>(
                &self.plan,
                self.memory.frame(),
                self.memory.array(),
                keys,
                stops_early,
                probe,
                &mut report
            ));
        }
        let mut present = 0;
        keys.each(
            #[inline(always)]
            |key| {
                let answer = one(key) != 0;
                report(&[answer]);
                present += usize::from(answer);
            },
        );
        present
    }
}

impl Filter<'_> {
    /// Adds keys of `key_len` bytes that lie back to back, and returns how many seemed present before.
    ///
    /// The answers and the bits are exactly those of a loop over [`add`](Filter::add).
    ///
    /// # Errors
    /// As for [`check_many`](Filter::check_many).
    #[inline]
    pub fn add_many(&self, keys: &[u8], key_len: usize, answers: Option<&mut [bool]>) -> Result<usize, Error> {
        self.add_reporting(self.memory.sharing(), packed(keys, key_len)?, answers)
    }

    /// [`add_many`](Filter::add_many) without atomics.
    ///
    /// # Errors
    /// As for [`check_many`](Filter::check_many).
    #[inline]
    pub fn add_many_mut(&mut self, keys: &[u8], key_len: usize, answers: Option<&mut [bool]>) -> Result<usize, Error> {
        self.add_reporting(self.memory.sharing_if_exclusive(), packed(keys, key_len)?, answers)
    }

    /// [`add_many`](Filter::add_many) for a slice of any [`Key`].
    ///
    /// # Errors
    /// As for [`check_keys`](Filter::check_keys).
    #[inline]
    pub fn add_keys<Via>(&self, keys: &[impl Key<Via>], answers: Option<&mut [bool]>) -> Result<usize, Error> {
        self.add_reporting(self.memory.sharing(), Key::batch(keys), answers)
    }

    /// [`add_keys`](Filter::add_keys) without atomics.
    ///
    /// # Errors
    /// As for [`check_keys`](Filter::check_keys).
    #[inline]
    pub fn add_keys_mut<Via>(&mut self, keys: &[impl Key<Via>], answers: Option<&mut [bool]>) -> Result<usize, Error> {
        self.add_reporting(self.memory.sharing_if_exclusive(), Key::batch(keys), answers)
    }

    #[inline]
    fn add_reporting(&self, sharing: Sharing, keys: impl Keys, answers: Option<&mut [bool]>) -> Result<usize, Error> {
        Ok(self.add_batch(sharing, keys, report_to(answers, keys)?))
    }

    /// Reading a key runs the caller's `AsRef`, which may start a thread. So the stores are chosen
    /// anew for each chunk, after its keys are hashed.
    #[inline(always)]
    pub(crate) fn add_batch<K: Keys>(&self, sharing: Sharing, mut keys: K, mut report: impl FnMut(&[bool])) -> usize {
        let mut present = 0;
        while keys.count() > 0 {
            let part = keys.part(0, KEYS_WITHOUT_SIGNALS);
            let sole_writer =
                if K::IS_INERT && part.count() >= batch::CHUNK { self.memory.sole_writer(sharing) } else { None };
            let probe = |hashes: Hashes<'_>, answers: &mut [bool]| {
                self.add_chunk(sharing, sole_writer.as_ref(), hashes, answers)
            };
            present += self.batch(part, &mut report, |key| self.add_any(sharing, key), false, &probe);
            keys = keys.part(KEYS_WITHOUT_SIGNALS, usize::MAX);
        }
        present
    }

    #[inline(never)]
    fn add_chunk(
        &self,
        sharing: Sharing,
        sole_writer: Option<&SoleWriter<'_>>,
        hashes: Hashes<'_>,
        answers: &mut [bool],
    ) -> usize {
        let mut add = |is_alone| {
            let sharing = if is_alone { Sharing::Nobody } else { sharing };
            with_stores!(self.memory, sharing, |array| probe_chunk(
                Add,
                &self.plan,
                self.memory.frame(),
                array,
                hashes,
                answers
            ))
        };
        match sole_writer {
            Some(sole_writer) => sole_writer.with_turn(add),
            None => add(false),
        }
    }
}

#[inline(never)]
fn in_stages<L: Layout>(
    plan: &Plan,
    frame: Frame<'_>,
    array: Array<'_>,
    keys: impl Keys,
    stops_early: bool,
    probe: &dyn Fn(Hashes<'_>, &mut [bool]) -> usize,
    report: &mut dyn FnMut(&[bool]),
) -> usize {
    let rounds = L::rounds(plan);
    let stages = Stages {
        hash: &|first, firsts, steps| L::hash_all(plan, frame, keys.part(first, firsts.len()), firsts, steps),
        prefetch: &|depth, hashes| prefetch_chunk::<L>(plan, frame, array, depth, hashes),
        probe,
        depths: [if stops_early { rounds.min(L::ROUNDS_TO_REJECT) } else { rounds }, rounds],
        hashes_side_by_side: !L::NATIVE,
    };
    stages.run(Chunks::new(array, frame).bytes(), keys.count(), report)
}

#[inline(never)]
fn prefetch_chunk<L: Layout>(plan: &Plan, frame: Frame<'_>, array: Array<'_>, depth: u32, hashes: Hashes<'_>) {
    let Some(probe) = L::probe(plan, frame, array) else { return impossible(()) };
    let rounds = L::rounds(plan);
    hashes.iter().for_each(|hash| probe.prefetch(rounds, hash, 0));
    (1..depth).for_each(|round| hashes.iter().for_each(|hash| probe.prefetch(rounds, hash, round)));
}

#[inline(never)]
fn probe_chunk<S: Copy>(
    operation: impl Operation<S>,
    plan: &Plan,
    frame: Frame<'_>,
    array: Array<'_, S>,
    hashes: Hashes<'_>,
    answers: &mut [bool],
) -> usize {
    with_layout!(plan, |L| match L::probe(plan, frame, array) {
        Some(probe) => probe_all(operation, probe, L::rounds(plan), hashes, answers),
        None => {
            answers.fill(impossible(true));
            answers.len()
        }
    })
}

#[inline(always)]
fn probe_all<S, P: Probe<S>>(
    operation: impl Operation<S>,
    probe: P,
    rounds: u32,
    hashes: Hashes<'_>,
    answers: &mut [bool],
) -> usize {
    macro_rules! kernel {
        ($name:ident, $level:ident) => {
            dispatch! {
                fn $name<S>(isa <= $level, operation: impl Operation<S>, probe: impl Probe<S>, rounds: u32, hashes: Hashes<'_>, answers: &mut [bool]) {
                    operation.all(isa, probe, rounds, hashes, answers);
                }
            }
        };
    }
    kernel!(up_to_avx512, AVX512);
    kernel!(up_to_vector, VECTOR);
    if P::GAINS_FROM_AVX512 {
        up_to_avx512(operation, probe, rounds, hashes, answers)
    } else {
        up_to_vector(operation, probe, rounds, hashes, answers)
    }
    count_present(answers)
}

#[inline]
fn packed(keys: &[u8], key_len: usize) -> Result<Packed<'_>, Error> {
    Packed::new(keys, key_len, keys.len().checked_div(key_len).unwrap_or(0)).ok_or(Error::BadLength)
}

/// Fills `answers` from the front, as the batch reports them.
fn report_to(mut answers: Option<&mut [bool]>, keys: impl Keys) -> Result<impl FnMut(&[bool]), Error> {
    if answers.as_ref().is_some_and(|answers| answers.len() != keys.count()) {
        return Err(Error::BadLength);
    }
    Ok(move |reported: &[bool]| {
        if let Some(front) = answers.as_mut().and_then(|answers| answers.split_off_mut(..reported.len())) {
            front.copy_from_slice(reported);
        }
    })
}
