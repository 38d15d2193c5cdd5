//! From a request to a plan, by the model of its kind.

use crate::array::Memory;
use crate::kind;
use crate::{Error, Params, Plan};

impl Params {
    /// Completes the parameters from two of entries, error and bits, or from bits and hashes.
    ///
    /// # Errors
    /// [`Error::OutOfRange`], [`Error::Underspecified`], [`Error::Contradiction`],
    /// [`Error::Unreachable`], [`Error::TooLarge`], or [`Error::WrongKind`] for a classic seed.
    pub fn plan(&self) -> Result<Plan, Error> {
        let plan = kind::solve(self)?;
        match (plan.is_native(), self.seed) {
            (true, seed) => Ok(Plan { seed, ..plan }),
            (false, 0) => Ok(Plan { hash_bits: 0, ..plan }),
            (false, _) => Err(Error::WrongKind),
        }
    }
}

impl Plan {
    /// How many bytes [`Filter::new_in`](crate::Filter::new_in) needs, at any alignment.
    pub fn memory_needed(&self) -> usize {
        Memory::footprint(self.bytes, true)
    }
}
