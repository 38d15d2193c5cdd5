//! One key against many filters.

use crate::Error;
use crate::array::Blocks;
use crate::kind::blocked::Blocked;
use crate::kind::{Layout, Parts, Probe};
use crate::simd::dispatch;

/// How many filters ahead to prefetch. With 1,000 filters of 13 KB that halves the time.
const LOOKAHEAD: usize = 16;

/// A list of filters.
pub trait Filters: Copy {
    fn count(self) -> usize;
    /// Shows `visit` the filter if it is a blocked one of today's version.
    fn if_blocked<T>(self, index: usize, visit: impl FnOnce(Parts<'_>) -> Option<T>) -> Option<T>;
    /// Fetches what a blocked filter would read for `hash`. The index may be past the end. Only C gains from
    /// this, since there the address of a block depends on a header that must be fetched first.
    #[inline(always)]
    fn prefetch(self, _index: usize, _hash: u64) {}
    fn check(self, index: usize, key: &[u8]) -> Result<bool, Error>;
}

pub fn check_each(filters: impl Filters, key: &[u8], report: impl Fn(usize, bool) + Copy) -> Result<usize, Error> {
    let (mut index, mut present) = (0, 0);
    while index < filters.count() {
        let hash_once = |parts: Parts<'_>| {
            let hasher = parts.key_hasher().filter(|hasher| !hasher.has_128_bits)?;
            Some((parts.plan.seed, parts.plan.hashes, hasher.secrets.hash(0, key)))
        };
        let (end, found) = match filters.if_blocked(index, hash_once) {
            Some((seed, hashes, hash)) => check_run(filters, index, (seed, hashes), hash, report),
            None => (index, 0),
        };
        if end == index {
            let answer = filters.check(index, key)?;
            report(index, answer);
            present += usize::from(answer);
        }
        (index, present) = (end.max(index + 1), present + found);
    }
    Ok(present)
}

dispatch! {
    /// Goes on while filters have this seed and these hashes. Returns where it stopped, and how many had the key.
    fn check_run(isa <= VECTOR, filters: impl Filters, first: usize, shared: (u64, u8), hash: u64, report: impl Fn(usize, bool)) -> (usize, usize) {
        let (mut index, mut present) = (first, 0);
        // With the rounds a constant, the mask is made once, before the loop.
        macro_rules! run {
            ($hashes:expr) => {
                while let Some(answer) = filters.if_blocked(index, #[inline(always)] |Parts { plan, array, .. }| {
                    let blocks = Blocks::<_, 1>::new(array).filter(|_| (plan.seed, plan.hashes, plan.hash_bits) == (shared.0, $hashes, 64))?;
                    Some(blocks.contains(isa, Blocked::rounds(plan), hash.into()))
                }) {
                    filters.prefetch(index + LOOKAHEAD, hash);
                    report(index, answer);
                    (index, present) = (index + 1, present + usize::from(answer));
                }
            };
        }
        if shared.1 == 8 { run!(8) } else { run!(shared.1) }
        (index, present)
    }
}
