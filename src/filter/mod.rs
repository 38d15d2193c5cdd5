//! The safe API: one type over all kinds.

mod batch;
mod buffers;
mod columns;
mod each;
#[cfg(all(feature = "std", hosted))]
mod files;
#[cfg(feature = "std")]
mod io;
mod iterators;
mod keys;
mod params;
#[cfg(feature = "serde")]
mod serde;
mod sets;
mod stats;
mod traits;

pub use params::Params;
pub use stats::Stats;

use crate::array::{Borrowed, Chunks, Memory, ReadOnly, Writable};
use crate::kind::Parts;
use crate::{Error, Kind, Plan, storage};

/// A Bloom filter of any [`Kind`].
///
/// Every method that takes `&self` may run in many threads at once, and no key is lost. Writes are
/// atomic for that, unless the C library can tell that the process has only one thread. The `_mut`
/// twins skip the atomics in any process, except in a live file.
///
/// The lifetime is that of borrowed memory: `'static` unless the filter comes from
/// [`Filter::new_in`] or [`View::from_bytes`]. [`OwnedFilter`] spares a struct the lifetime.
///
/// ```
/// let filter = bloom::Filter::blocked(10_000, 1e-6)?;
/// std::thread::scope(|scope| {
///     scope.spawn(|| filter.add("left"));
///     scope.spawn(|| filter.add("right"));
/// });
/// assert!(filter.check("left") && filter.check("right"));
/// # Ok::<(), bloom::Error>(())
/// ```
pub struct Filter<'a, A = Writable> {
    pub(crate) plan: Plan,
    pub(crate) memory: Memory<'a, A>,
}

/// A filter that borrows nothing, as the type of a struct's field.
pub type OwnedFilter = Filter<'static>;

/// A read-only filter over a buffer or a mapped file.
pub type View<'a> = Filter<'a, ReadOnly>;

impl Filter<'static> {
    /// An empty filter.
    ///
    /// # Errors
    /// [`Error::NoMemory`].
    #[inline]
    pub fn new(plan: &Plan) -> Result<Self, Error> {
        storage::create(plan).map(|memory| Self { plan: *plan, memory })
    }

    /// The filter of libbloom's `bloom_init2`.
    ///
    /// # Errors
    /// Those of [`Plan::libbloom`] and [`Filter::new`].
    #[inline]
    pub fn classic(entries: u32, error: f64) -> Result<Self, Error> {
        Self::new(&Plan::libbloom(entries, error)?)
    }

    /// A blocked filter whose false-positive rate is at most `error` up to `entries` keys.
    ///
    /// # Errors
    /// Those of [`Params::plan`] and [`Filter::new`].
    pub fn blocked(entries: u64, error: f64) -> Result<Self, Error> {
        Self::new(&Params::new(Kind::Blocked).entries(entries).error(error).plan()?)
    }

    /// Like [`Filter::blocked`], with [`remove`](Filter::remove), in about twice the memory.
    ///
    /// # Errors
    /// Those of [`Params::plan`] and [`Filter::new`].
    pub fn counting(entries: u64, error: f64) -> Result<Self, Error> {
        Self::new(&Params::new(Kind::Counting).entries(entries).error(error).plan()?)
    }

    /// A filter that grows with its keys, and keeps `error` at every size. `entries` is a first guess.
    ///
    /// If memory runs out, keys are still added, and [`stats`](Filter::stats) shows the real rate.
    ///
    /// # Errors
    /// Those of [`Params::plan`] and [`Filter::new`].
    pub fn growing(entries: u64, error: f64) -> Result<Self, Error> {
        Self::new(&Params::new(Kind::Growing).entries(entries).error(error).plan()?)
    }

    /// A filter that holds the keys of the last `entries` adds. A repeated add renews its key, and a
    /// key is gone after 1.5 times `entries` other keys.
    ///
    /// # Errors
    /// Those of [`Params::plan`] and [`Filter::new`].
    pub fn window(entries: u64, error: f64) -> Result<Self, Error> {
        Self::new(&Params::new(Kind::Window).entries(entries).error(error).plan()?)
    }

    /// A filter that holds each key for at least `span` after its latest add, and for at most twice that. The
    /// error holds if no span brings more than `entries` distinct keys. [`advance_to`](Filter::advance_to) gives it the time.
    ///
    /// ```
    /// let seen = bloom::Filter::timed(1000, 1e-6, 60)?;
    /// seen.advance_to(1000)?;
    /// seen.add("nonce");
    /// seen.advance_to(1060)?;
    /// assert!(seen.check("nonce"));
    /// seen.advance_to(1120)?;
    /// assert!(!seen.check("nonce"));
    /// # Ok::<(), bloom::Error>(())
    /// ```
    ///
    /// # Errors
    /// Those of [`Params::plan`] and [`Filter::new`]. A span of 0 is [`Error::OutOfRange`].
    pub fn timed(entries: u64, error: f64, span: u64) -> Result<Self, Error> {
        if span == 0 {
            return Err(Error::OutOfRange);
        }
        Self::new(&Params::new(Kind::Window).entries(entries).error(error).span(span).plan()?)
    }
}

impl<'a> Filter<'a> {
    /// An empty filter in `memory`, with no allocation.
    ///
    /// Writes through `&self` are always atomic, so forked processes may share the memory.
    ///
    /// # Errors
    /// [`Error::BufferTooSmall`] if it is shorter than [`Plan::memory_needed`], or
    /// [`Error::WrongKind`] for a growing filter.
    pub fn new_in(plan: &Plan, memory: &'a mut [u8]) -> Result<Self, Error> {
        storage::create_in(plan, memory.into()).map(|memory| Self { plan: *plan, memory })
    }

    /// Joins the filter that [`Filter::new_in`] made in `memory`, and clears nothing. The memory must
    /// lie at the same offset in a cache line as it did then; a mapping always does.
    ///
    /// # Errors
    /// [`Error::NotAFilter`], [`Error::Damaged`] or [`Error::BufferTooSmall`].
    pub fn attach(memory: &'a mut [u8]) -> Result<Self, Error> {
        storage::attach(Borrowed::from(memory)).map(Self::from_parts)
    }

    /// Gives or takes back the promise that no two writes overlap. While it stands, the methods that take
    /// `&self` skip the atomics too, and checks may still run beside a write. Breaking it loses keys.
    ///
    /// # Errors
    /// [`Error::WrongKind`] for a filter that lives in a file, which other processes can write.
    pub fn set_single_writer(&mut self, promised: bool) -> Result<(), Error> {
        self.memory.set_single_writer(promised)
    }
}

impl<'a, A> Filter<'a, A> {
    pub(crate) fn from_parts((plan, memory): (Plan, Memory<'a, A>)) -> Self {
        Self { plan, memory }
    }

    /// The kind, size and capacity.
    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// An independent, writable copy.
    ///
    /// # Errors
    /// [`Error::NoMemory`].
    pub fn try_clone(&self) -> Result<Filter<'static>, Error> {
        storage::copy(self.parts())
            .map(|(plan, memory)| Filter { plan, memory: memory.with_verified(self.memory.is_verified()) })
    }

    #[inline(always)]
    pub(crate) fn parts(&self) -> Parts<'_> {
        Parts::of(&self.plan, &self.memory)
    }

    /// All its arrays. Only a growing or a counting filter has more than one.
    #[inline(always)]
    fn chunks(&self) -> Chunks<'_, ReadOnly> {
        Chunks::new(self.memory.array(), self.memory.frame())
    }
}
