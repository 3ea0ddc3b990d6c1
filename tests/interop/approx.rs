//! Approximate comparisons, with each version of `approx`.

macro_rules! versions {
    ($($version:ident: $approx:ident;)*) => {$(
        mod $version {
            use ::$approx::{assert_abs_diff_eq, assert_abs_diff_ne, assert_relative_eq, assert_relative_ne, assert_ulps_eq, assert_ulps_ne};
            use tensor_expr::{tensor, tensor_expr};

            #[test]
            fn each_element_is_within_the_bound() {
                let (x, y) = (tensor![[1.0_f32, 100.0]], tensor![[1.0_f32, 100.5]].into_dyn());
                assert_relative_eq!(x, y, max_relative = 0.006);
                assert_relative_ne!(x, y, max_relative = 0.004);
                assert_abs_diff_eq!(x, y.view(), epsilon = 0.5);
                assert_abs_diff_ne!(x.view(), y, epsilon = 0.4);
                assert_ulps_eq!(x, tensor![[1.0, 100_f32.next_up()]]);
                assert_ulps_ne!(x, y);
                assert_abs_diff_eq!(tensor![1_u8, 9], tensor![2, 8], epsilon = 1);
            }

            #[test]
            fn extents_count_and_strides_do_not() {
                let mut x = tensor![[1.0_f64, 2.0], [3.0, f64::INFINITY]];
                let turned = tensor_expr!(x.T);
                assert_relative_eq!(tensor_expr!(&mut x.T), turned);
                assert_relative_ne!(tensor![[1.0_f64, 2.0]], tensor![[1.0_f64], [2.0]]);
                assert_relative_ne!(tensor![f64::NAN], tensor![f64::NAN]);
            }
        }
    )*};
}

versions! {
    newest: approx;
    of_nalgebra: approx_0_5;
}
