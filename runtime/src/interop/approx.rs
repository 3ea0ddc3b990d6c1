//! `approx`'s comparisons, for two versions of that crate. As with `==`, only extents and elements count.

use crate::element::Element;
use crate::shape::Shape;
use crate::tensor::{Sample, Tensor, View, ViewMut};

fn all<T: Element, S: Shape>(
    ours: View<'_, T, S>,
    theirs: View<'_, T, impl Shape<Index = S::Index>>,
    test: impl Fn(&T, &T) -> bool,
) -> bool {
    ours.shape() == theirs.shape() && ours.iter().zip(theirs).all(|(a, b)| test(a, b))
}

/// Implements one trait of `approx` for each container. Its defaults are those of the elements.
macro_rules! comparison {
    ($approx:ident $name:ident $method:tt $defaults:tt $($epsilon:ident)?) => {
        comparison!(@ Tensor<T, S>, $approx $name $method $defaults $($epsilon)?);
        comparison!(@ View<'_, T, S>, $approx $name $method $defaults $($epsilon)?);
        comparison!(@ ViewMut<'_, T, S>, $approx $name $method $defaults $($epsilon)?);
    };
    (@ $container:ty, $approx:ident $name:ident [$method:ident($($bound:ident: $type:ty),*)]
        [$($default:ident: $gives:ty),*] $($epsilon:ident)?) => {
        impl<T: Element + $approx::$name<Epsilon: Copy>, S: Shape, Other> $approx::$name<Other> for $container
        where
            Other: Sample<Element = T, Shape: Shape<Index = S::Index>>,
        {
            $(type $epsilon = T::Epsilon;)?

            $(fn $default() -> $gives {
                T::$default()
            })*

            fn $method(&self, other: &Other, $($bound: $type),*) -> bool {
                all(self.view(), other.as_view(), |a, b| a.$method(b, $($bound),*))
            }
        }
    };
}

macro_rules! versions {
    ($($approx:ident [$($default:ident)*];)*) => {$(
        comparison!($approx AbsDiffEq [abs_diff_eq(epsilon: T::Epsilon)] [default_epsilon: T::Epsilon] Epsilon);
        comparison!($approx RelativeEq [relative_eq(epsilon: T::Epsilon, most: T::Epsilon)] [$($default: T::Epsilon),*]);
        comparison!($approx UlpsEq [ulps_eq(epsilon: T::Epsilon, most: u32)] [default_max_ulps: u32]);
    )*};
}

versions! {
    approx [default_max_relative default_relative_epsilon];
    approx_0_5 [default_max_relative];
}
