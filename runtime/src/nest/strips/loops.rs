//! The loop of one operation over contiguous elements.

use crate::element::Primitive;
use crate::nest::function::{Facts, Function};
use crate::simd::{borrowed, vacant};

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
            mut len: usize,
        ) -> bool {
            let (mut out, mut fault) = (out.cast::<F::Value>(), false);
            $(let mut $own = arguments[$k].cast::<$T>();)*
            // SAFETY: the caller's promise. Each turn reads its arguments before it writes.
            unsafe {
                let function = borrowed(function.cast::<F>());
                while len >= 4 {
                    {
                        $(let $own = borrowed($own as *const [$T; 4]);)*
                        if const { F::TRAPS } {
                            let zero = Primitive::of_i64(0);
                            fault |= ($last[0] == zero) | ($last[1] == zero) | ($last[2] == zero) | ($last[3] == zero);
                        }
                        let values = [
                            function.call(($($own[0],)*), facts),
                            function.call(($($own[1],)*), facts),
                            function.call(($($own[2],)*), facts),
                            function.call(($($own[3],)*), facts),
                        ];
                        vacant(out as *mut [F::Value; 4]).write(values);
                    }
                    $($own = $own.wrapping_add(4);)*
                    (out, len) = (out.wrapping_add(4), len - 4);
                }
                while len > 0 {
                    len -= 1;
                    $(let $own = *borrowed($own.wrapping_add(len));)*
                    fault |= const { F::TRAPS } && $last == Primitive::of_i64(0);
                    vacant(out.wrapping_add(len)).write(function.call(($($own,)*), facts));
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

/// Has the library compile these loops. rustc shares them with the user's crate, since they are never inlined.
macro_rules! precompiled {
    ($($each:expr),* $(,)?) => {
        const _: () = {
            static _LOOPS: &[$crate::nest::strips::Loop] = &[$($each),*];
        };
    };
}
pub(in crate::nest) use precompiled;
