//! The loop of one operation over contiguous elements.

use std::ptr::slice_from_raw_parts_mut;

use crate::element::Primitive;
use crate::nest::function::{Facts, Function};

/// Writes a function of its arguments to `len` elements, and tells whether it met a zero divisor.
///
/// # Safety
/// `function` has the type for which the loop was made, and so have the `len` elements of each argument that it takes. `out` has
/// room for the results. It overlaps no argument, unless that starts there too and has elements of the same size.
pub type Loop =
    unsafe fn(function: *const u8, facts: Facts, out: *mut u8, arguments: &[*mut u8; 4], len: usize) -> bool;

macro_rules! loops {
    ($($name:ident $last:ident [$($T:ident $own:ident $k:literal),*];)*) => {$(
        /// Groups of four spare an unoptimised loop most of its addresses, and are an optimised one's vectors.
        ///
        /// # Safety
        /// As for a [`Loop`].
        #[inline(never)]
        pub unsafe fn $name<F: Function<($($T,)*)>, $($T: Primitive),*>(
            function: *const u8,
            facts: Facts,
            out: *mut u8,
            arguments: &[*mut u8; 4],
            len: usize,
        ) -> bool {
            let (groups, mut at, mut fault) = (len / 4, 0, false);
            // SAFETY: the caller's promise. Each turn reads its arguments before it writes.
            unsafe {
                let (function, results) = (&*(function as *const F), slice_from_raw_parts_mut(out as *mut [F::Value; 4], groups));
                $(let $own = slice_from_raw_parts_mut(arguments[$k] as *mut [$T; 4], groups);)*
                while at < groups {
                    $(let $own = &(*$own)[at];)*
                    if const { F::TRAPS } {
                        let zero = Primitive::of_i64(0);
                        fault |= ($last[0] == zero) | ($last[1] == zero) | ($last[2] == zero) | ($last[3] == zero);
                    }
                    (*results)[at] = [
                        function.call(($($own[0],)*), facts),
                        function.call(($($own[1],)*), facts),
                        function.call(($($own[2],)*), facts),
                        function.call(($($own[3],)*), facts),
                    ];
                    at += 1;
                }
                at *= 4;
                while at < len {
                    $(let $own = *($own as *mut $T).wrapping_add(at);)*
                    fault |= const { F::TRAPS } && $last == Primitive::of_i64(0);
                    *(results as *mut F::Value).wrapping_add(at) = function.call(($($own,)*), facts);
                    at += 1;
                }
            }
            fault
        }
    )*};
}

loops! {
    unary a [A a 0];
    binary b [A a 0, B b 1];
    ternary c [A a 0, B b 1, C c 2];
    quaternary d [A a 0, B b 1, C c 2, D d 3];
}
