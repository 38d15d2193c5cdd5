//! One function body, compiled for each instruction set.

/// Defines a function that runs its body with the instruction set in use.
///
/// The first parameter names the body's [`Isa`](super::Isa); callers leave it out. Its bound is the
/// highest [`level`](super::level) worth a copy of the body. What the body calls must be
/// `#[inline(always)]` to share its instruction set. `name[N]` declares a constant parameter.
macro_rules! dispatch {
    (
        $(#[$attribute:meta])*
        $visibility:vis fn $name:ident $([$constant:ident])? $(<$generic:ident $(: $bound:path)?>)?
        ($isa:ident <= $highest:ident, $($argument:ident: $type:ty),* $(,)?) $(-> $result:ty)? $body:block
    ) => {
        $(#[$attribute])*
        #[inline(always)]
        #[allow(unsafe_code)]
        $visibility fn $name $(<const $constant: usize>)? $(<$generic $(: $bound)?>)? ($($argument: $type),*) $(-> $result)? {
            use $crate::simd::{self, level};

            #[inline(always)]
            fn body $(<const $constant: usize>)? $(<$generic $(: $bound)?>)? ($isa: impl simd::Isa, $($argument: $type),*) $(-> $result)? $body

            #[cfg(x86_vectors)]
            simd::with_features! { VECTOR, simd::enable!
                fn avx2 $(<const $constant: usize>)? $(<$generic $(: $bound)?>)? ($($argument: $type),*) $(-> $result)? {
                    body(simd::Avx2::new(), $($argument),*)
                }
            }

            #[cfg(x86_vectors)]
            simd::with_features! { AVX512, simd::enable!
                fn avx512 $(<const $constant: usize>)? $(<$generic $(: $bound)?>)? ($($argument: $type),*) $(-> $result)? {
                    body(simd::Avx512::new(), $($argument),*)
                }
            }

            // One copy, as on x86: the library would otherwise be half as large again.
            #[cfg(arm_vectors)]
            #[inline(never)]
            fn neon $(<const $constant: usize>)? $(<$generic $(: $bound)?>)? ($($argument: $type),*) $(-> $result)? {
                body(simd::Neon, $($argument),*)
            }

            #[inline(never)]
            #[cold]
            fn first_call $(<const $constant: usize>)? $(<$generic $(: $bound)?>)? ($($argument: $type),*) $(-> $result)? {
                simd::choose_level();
                $name($($argument),*)
            }

            // Also takes the first call, so that the others need no test for it.
            #[inline(never)]
            fn portable $(<const $constant: usize>)? $(<$generic $(: $bound)?>)? ($($argument: $type),*) $(-> $result)? {
                if simd::current_level() == level::UNKNOWN {
                    return first_call($($argument),*);
                }
                body(simd::Portable, $($argument),*)
            }

            #[cfg(any(x86_vectors, arm_vectors))]
            let current = simd::current_level();
            #[cfg(x86_vectors)]
            if level::$highest == level::AVX512 && current >= level::AVX512 {
                // SAFETY: the level is this high only on a CPU with these features.
                return unsafe { avx512($($argument),*) };
            } else if current >= level::VECTOR {
                // SAFETY: as above.
                return unsafe { avx2($($argument),*) };
            }
            #[cfg(arm_vectors)]
            if current >= level::VECTOR.min(level::$highest) {
                return neon($($argument),*);
            }
            #[cfg(any(x86_vectors, arm_vectors))]
            simd::unlikely();
            portable($($argument),*)
        }
    };
}
pub(crate) use dispatch;

/// Compiles a function with these CPU features.
#[cfg(x86_vectors)]
macro_rules! enable {
    ([$($feature:tt),*] $function:item) => {
        $(#[target_feature(enable = $feature)])*
        #[inline]
        $function
    };
}
#[cfg(x86_vectors)]
pub(crate) use enable;
