//! The two windows: one by the count of adds, and one by the clock.
//!
//! The array is 128 bytes of control words, and then groups that have one block of each generation. Each round
//! of a key picks a group. A hand goes round the groups like a clock's, and clears the oldest block of each.

mod counted;
mod groups;
pub mod model;
mod timed;

pub use counted::Counted;
pub use timed::{Timed, advance_to};
