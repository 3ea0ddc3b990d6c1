//! Routines that are compiled only for the element types that a program gives them.
//!
//! In a release build the library holds no code for such a routine. A constant picks the instance, and so the crate
//! that uses it compiles that one. A debug build has all instances in the library, where a profile can optimise them
//! without the user's code.

use crate::element::Primitive;

/// A routine for one element type.
pub trait Instance: Copy {
    fn of<T: Primitive>() -> Self;
}

/// Defines an [`Instance`] that holds a function, which `$choice` gives for each type that has one.
macro_rules! instance {
    ($(#[$doc:meta])* $name:ident: $function:ty = |$dtype:ident| $choice:expr) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        pub struct $name($crate::element::DType, Option<$function>);

        impl $name {
            #[cfg_attr(not(debug_assertions), inline)]
            pub(crate) const fn of_dtype($dtype: $crate::element::DType) -> Self {
                Self($dtype, $choice)
            }

            /// Panics unless it is for that type. Only a forged call can fail this.
            #[inline]
            pub(crate) fn on(self, dtype: $crate::element::DType) -> $function {
                self.1.filter(|_| self.0 == dtype).expect("the element type of a routine")
            }
        }

        impl $crate::routine::Instance for $name {
            #[inline(always)]
            fn of<T: $crate::element::Primitive>() -> Self {
                $crate::routine::chosen!(Self::of_dtype(T::DTYPE))
            }
        }
    };
}
pub(crate) use instance;

/// Calls a `const fn` that picks an instance, and is `#[inline]` in a release build alone.
macro_rules! chosen {
    ($call:expr) => {
        if cfg!(debug_assertions) { $call } else { const { $call } }
    };
}
pub(crate) use chosen;
