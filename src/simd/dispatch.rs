//! One function body, compiled for each instruction set.

/// Defines a function that runs its body with the instruction set in use.
///
/// The first parameter names the body's [`Isa`](super::Isa); callers leave it out. Its bound is the
/// highest [`level`](super::level) worth a copy of the body. What the body calls must be
/// `#[inline(always)]` to share its instruction set. Generic parameters stand in square brackets.
macro_rules! dispatch {
    (
        $(#[$attribute:meta])*
        $visibility:vis fn $name:ident $([$($generics:tt)*])?
        ($isa:ident <= $highest:expr, $($argument:ident: $type:ty),* $(,)?) $(-> $result:ty)? $body:block
    ) => {
        $(#[$attribute])*
        #[inline(always)]
        #[allow(unsafe_code)]
        $visibility fn $name $(<$($generics)*>)? ($($argument: $type),*) $(-> $result)? {
            use $crate::simd::{self, level::*};

            #[inline(always)]
            fn body $(<$($generics)*>)? ($isa: impl simd::Isa, $($argument: $type),*) $(-> $result)? $body

            #[cfg(x86_vectors)]
            simd::with_features! { VECTOR, simd::enable!
                fn avx2 $(<$($generics)*>)? ($($argument: $type),*) $(-> $result)? {
                    body(simd::Avx2::new(), $($argument),*)
                }
            }

            #[cfg(x86_vectors)]
            simd::with_features! { AVX512, simd::enable!
                fn avx512 $(<$($generics)*>)? ($($argument: $type),*) $(-> $result)? {
                    body(simd::Avx512::new(), $($argument),*)
                }
            }

            // Inlined into each caller, these would make the library half as large again.
            #[cfg(arm_vectors)]
            #[inline(never)]
            fn neon $(<$($generics)*>)? ($($argument: $type),*) $(-> $result)? {
                body(simd::Neon, $($argument),*)
            }

            #[inline(never)]
            #[cold]
            fn first_call $(<$($generics)*>)? ($($argument: $type),*) $(-> $result)? {
                simd::choose_level();
                $name($($argument),*)
            }

            // Also takes the first call, so that the others need no test for it.
            #[inline(never)]
            #[cfg_attr(any(x86_vectors, arm_vectors), cold)]
            fn portable $(<$($generics)*>)? ($($argument: $type),*) $(-> $result)? {
                if simd::current_level() == UNKNOWN {
                    return first_call($($argument),*);
                }
                body(simd::Portable, $($argument),*)
            }

            #[cfg(any(x86_vectors, arm_vectors))]
            let current = simd::current_level();
            #[cfg(x86_vectors)]
            if const { $highest == AVX512 } && current >= AVX512 {
                // SAFETY: the level is this high only on a CPU with the features of AVX-512.
                return unsafe { avx512($($argument),*) };
            } else if current >= VECTOR {
                // SAFETY: the level is this high only on a CPU with the features of AVX2.
                return unsafe { avx2($($argument),*) };
            }
            #[cfg(arm_vectors)]
            if current >= VECTOR.min($highest) {
                return neon($($argument),*);
            }
            portable($($argument),*)
        }
    };
}
pub(crate) use dispatch;

/// [`dispatch!`] for code that runs only where [`has_vectors`](super::has_vectors) holds. It has no portable copy.
macro_rules! vector_dispatch {
    ($(#[$attribute:meta])* $visibility:vis fn $name:ident $([$($generics:tt)*])? ($isa:ident $($rest:tt)*) $(-> $result:ty)? $body:block) => {
        $crate::simd::dispatch! {
            $(#[$attribute])* $visibility fn $name $([$($generics)*])? ($isa $($rest)*) $(-> $result)? {
                if $isa.is_portable() { $crate::error::impossible(Default::default()) } else { $body }
            }
        }
    };
}
pub(crate) use vector_dispatch;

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
