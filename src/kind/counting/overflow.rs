//! The last four bytes of a right line. They are 0 unless the cells have been too few or too small.
//!
//! ```text
//! 0 | anonymous adds: 31 bits                                  a plain word
//! 1 | 0 | anonymous adds: 30 bits                              the same; only format 2 wrote it
//! 1 | 1 | untouched | turn: 7 bits | anonymous adds: 22 bits   a flagged word
//! ```
//!
//! A word is flagged before a key of its line enters a spill table, and before an intersection lowers its
//! count. Only a reset takes the flag away. So while a word is not flagged, the two lines tell all.

#[derive(Clone, Copy, PartialEq)]
pub struct Overflow(pub u32);

const FLAGGED: u32 = 0b11 << 30;
/// An intersection sets this bit, and any change to the count clears it.
const UNTOUCHED: u32 = 1 << 29;
const TURN_SHIFT: u32 = 22;
/// The number of the last intersection that met anonymous adds here, modulo 128. It makes a call that was
/// paused during that intersection look again.
const TURN: u32 = 127 << TURN_SHIFT;
/// Stands for a count that has reached the highest value of its field. It has lost count, and so stays.
pub const STUCK: u32 = u32::MAX;

impl Overflow {
    #[inline(always)]
    pub fn is_flagged(self) -> bool {
        self.0 >= FLAGGED
    }

    #[inline(always)]
    fn count_mask(self) -> u32 {
        if self.is_flagged() { (1 << TURN_SHIFT) - 1 } else { u32::MAX >> 1 }
    }

    /// The adds that found no room, or [`STUCK`].
    #[inline(always)]
    pub fn anonymous(self) -> u32 {
        match self.0 & self.count_mask() {
            count if count == self.count_mask() => STUCK,
            count => count.max((self.0 != 0 && !self.is_flagged()).into()),
        }
    }

    #[inline(always)]
    pub fn with_anonymous(self, count: u32) -> Self {
        Self(if self.is_flagged() { self.0 & (FLAGGED | TURN) } else { 0 } | count.min(self.count_mask()))
    }

    #[inline(always)]
    pub fn turn(self) -> Option<u32> {
        self.is_flagged().then_some(self.0 & TURN)
    }

    pub fn flagged(self) -> Self {
        if self.is_flagged() { self } else { Self(FLAGGED).with_anonymous(self.anonymous()) }
    }

    /// The word as the intersection with this number marks it.
    pub fn marked(self, number: u32) -> Self {
        Self(self.flagged().0 & !TURN | UNTOUCHED | number << TURN_SHIFT & TURN)
    }
}
