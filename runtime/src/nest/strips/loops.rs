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
                    let (w, x, y, z) = {
                        $(let $own = borrowed($own as *const [$T; 4]);)*
                        if const { F::TRAPS } {
                            let zero = Primitive::of_i64(0);
                            fault |= ($last[0] == zero) | ($last[1] == zero) | ($last[2] == zero) | ($last[3] == zero);
                        }
                        (
                            function.call(($($own[0],)*), facts),
                            function.call(($($own[1],)*), facts),
                            function.call(($($own[2],)*), facts),
                            function.call(($($own[3],)*), facts),
                        )
                    };
                    let places = vacant::<_, 4>(out);
                    places[0].value = w;
                    places[1].value = x;
                    places[2].value = y;
                    places[3].value = z;
                    $($own = $own.wrapping_offset(4);)*
                    out = out.wrapping_offset(4);
                    len -= 4;
                }
                while len > 0 {
                    len -= 1;
                    $(let $own = *borrowed($own.wrapping_add(len));)*
                    fault |= const { F::TRAPS } && $last == Primitive::of_i64(0);
                    let value = function.call(($($own,)*), facts);
                    vacant::<_, 1>(out.wrapping_add(len))[0].value = value;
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
