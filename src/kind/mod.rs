//! The kinds of filter. Each has a folder, and the rest of the library sees it through [`Layout`].

pub mod blocked;
pub mod classic;
pub mod counting;
pub mod growing;
mod kernels;
mod layout;
mod probe;
mod textbook;
pub mod version1;
pub mod window;

pub use layout::{Estimate, Layout, Parts, SetOperation};
pub use probe::{Add, Check, Operation, Probe, Remove};

use crate::array::{Array, Atomic, Memory, Plain, Sharing, Writable, with_stores};
use crate::plan::Request;
use crate::{Error, Kind, Plan};

/// Evaluates `$body` with `$layout` as the [`Layout`] of a plan.
macro_rules! with_layout {
    ($plan:expr, |$layout:ident| $body:expr) => {
        $crate::kind::with_layout!($plan, $layout, $body,
            (Blocked, One) => version1::OldBlocked,
            (Counting, One) => version1::OldCounting,
            (Classic, _) => classic::Classic,
            (Blocked, _) => blocked::Blocked,
            (Counting, _) => counting::Counting,
            (Growing, _) => growing::Growing,
            (Window, _) if ($plan.span != 0) => window::Timed,
            (Window, _) => window::Counted,
        )
    };
    ($plan:expr, $layout:ident, $body:expr, $(($kind:ident, $version:pat) $(if ($guard:expr))? => $($path:ident)::+,)*) => {{
        use $crate::plan::Version::One;
        match ($plan.kind, $plan.version) {
            $(($crate::Kind::$kind, $version) $(if $guard)? => {
                type $layout = $crate::kind::$($path)::+;
                $body
            })*
        }
    }};
}
pub(crate) use with_layout;

/// Completes a request by the [`Model`](crate::plan::Model) of its kind.
#[cold]
pub fn solve(request: &Request) -> Result<Plan, Error> {
    match request.kind {
        Kind::Classic => request.solve(classic::model::DoubleHashing),
        Kind::Blocked => request.solve(blocked::GEOMETRY),
        Kind::Counting => request.solve(counting::model::TwoChoices),
        Kind::Growing => request.solve(growing::model::Generations),
        Kind::Window if request.span != 0 => request.solve(window::model::TwoGenerations),
        Kind::Window => request.solve(window::model::FourGenerations),
    }
}

/// See [`Layout::fits`].
#[inline(always)]
pub fn fits(plan: &Plan) -> bool {
    with_layout!(plan, |L| L::fits(plan))
}

/// See [`Layout::mend_copy`].
#[inline(never)]
pub fn mend_copy(plan: &Plan, source: Array<'_>, offset: usize, copy: &mut [u8]) {
    with_layout!(plan, |L| L::mend_copy(source, offset, copy));
}

/// Adds or removes one key, with the stores that `sharing` allows.
#[inline(always)]
pub fn write<L: Layout>(
    operation: impl Operation<Plain> + Operation<Atomic>,
    plan: &Plan,
    memory: &Memory<'_, Writable>,
    sharing: Sharing,
    key: &[u8],
) -> i32 {
    let chosen = memory.atomic_array().choose_stores(sharing, L::REENTRANT);
    with_stores!(chosen, |array| L::one_key(operation, Parts::of(plan, memory).with(array), key))
}

/// Checks a key in a filter of any kind. Callers that do not know the kind share this one copy.
#[inline(never)]
pub fn check(plan: &Plan, memory: &Memory<'_>, key: &[u8]) -> i32 {
    with_layout!(plan, |L| L::one_key(Check, Parts::of(plan, memory), key))
}

/// Like [`check`], for an add.
#[inline(never)]
pub fn add(plan: &Plan, memory: &Memory<'_, Writable>, sharing: Sharing, key: &[u8]) -> i32 {
    with_layout!(plan, |L| write::<L>(Add, plan, memory, sharing, key))
}

/// Like [`check`], for a removal.
#[inline(never)]
pub fn remove(plan: &Plan, memory: &Memory<'_, Writable>, sharing: Sharing, key: &[u8]) -> Result<i32, Error> {
    with_layout!(plan, |L| if L::REMOVES {
        Ok(write::<L>(Remove, plan, memory, sharing, key))
    } else {
        Err(Error::WrongKind)
    })
}
