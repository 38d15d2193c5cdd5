//! Filters whose keys lie in generations: arrays of the blocked kind's blocks, which share one hash.
//! A key is present if any generation has it, and is added to the current one. A growing filter
//! starts ever larger generations. A window has four, and clears the oldest to use it again.

pub mod growing;
pub mod model;
pub mod window;

use crate::sys::atomic::{Ordering::SeqCst, fence};

use crate::array::Stores;

/// What an add did in the generation that it took for the current one.
enum Outcome<G> {
    Present,
    /// It was the one to complete the key there. The current generation is now this one.
    Added {
        current: G,
    },
}

/// Returns whether the key was present. `add(generation, earlier)` adds it to `generation`, unless
/// one that is newer than `earlier` has it.
///
/// Two threads that add one key may disagree on the current generation, and each be first in its
/// own. So an add counts as new only in a generation that is still current afterwards.
#[inline(always)]
fn add_to_current<G: Copy + PartialEq>(mut generation: G, add: impl Fn(G, Option<G>) -> Outcome<G>) -> bool {
    let mut earlier = None;
    loop {
        match add(generation, earlier) {
            Outcome::Present => return true,
            Outcome::Added { current } if current == generation => return false,
            Outcome::Added { current } => (earlier, generation) = (Some(generation), current),
        }
    }
}

/// Orders an add before the second look at the current generation. On x86 its atomics do.
#[inline(always)]
fn before_looking_again<S: Stores>() {
    if S::ATOMIC && !cfg!(x86_vectors) {
        fence(SeqCst);
    }
}
