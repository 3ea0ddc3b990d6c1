//! Calls from inside the user's `macro_rules!`.

use tensor_expr::{shape, tensor, tensor_expr, Tensor};

#[test]
fn an_expression_fragment_acts_as_if_in_parentheses() {
    macro_rules! forms {
        ($e:expr_2021) => {
            tensor_expr!((2 * $e, $e * *2, -$e, $e.sum(), $e[0]))
        };
    }
    let x = tensor![1_i32, 2];
    let (twice, square, negated, total, first) = forms!(x + 1);
    assert_eq!([twice, square, negated], [tensor![4, 6], tensor![4, 9], tensor![-2, -3]]);
    assert_eq!((total.item(), first.item()), (5, 2));
}

#[test]
fn an_expression_fragment_can_be_a_target_a_bound_or_a_function() {
    macro_rules! update {
        ($target:expr_2021, $start:expr_2021, $step:expr_2021, $f:expr_2021) => {
            tensor_expr!($target[$start::$step] = map($f, $target[$start::$step]))
        };
    }
    let (mut pair, one) = ((vec![1, 2, 3, 4], 0), 1);
    update!(pair.0, one, one + 1, |v| v * 10);
    let offset = Box::new([5]);
    let add = move |v: i32| v + offset[0];
    update!(pair.0, 0, 4, add);
    assert_eq!((pair.0, add(0)), (vec![6, 20, 3, 40], 5));
}

#[test]
fn type_fragments_name_elements() {
    macro_rules! typed {
        ($t:ty, $i:ident, $p:path) => {
            tensor_expr!(
                saturate::<$t>(300) as $i + zeros::<$t>([2]) + arange::<$p>(2) + extern(|_| ()) -> $t[2]
            )
        };
    }
    let sum: Tensor<u16, shape![2]> = typed!(u8, u16, u16);
    assert_eq!(sum.to_vec(), [255, 256]);
}

#[test]
fn identifier_fragments_name_functions_operands_fields_and_bindings() {
    macro_rules! named {
        ($f:ident, $x:ident, $field:tt, $local:ident, $option:ident) => {
            tensor_expr!(let $local = $x.$field; $f($local, $option = 0) + $local.$f())
        };
    }
    let pair = (0, [1_i32, 2]);
    assert_eq!(named!(sum, pair, 1, y, axis).item(), 6);
}

#[test]
fn literal_fragments_stay_static() {
    macro_rules! sized {
        ($m:ident, $size:literal, $axis:literal, $keep:literal, $step:literal) => {{
            let sum: Tensor<i64, shape![$size, 1]> =
                tensor_expr!(sum($m[::$step][:$size] ** $size, axis = $axis, keepdims = $keep));
            sum
        }};
    }
    let m = tensor![[1_i32, 2], [3, 4], [5, 6]];
    assert_eq!(sized!(m, 2, -1, true, -1).to_vec(), [61, 25]);
}

#[test]
fn a_let_in_a_macro_does_not_capture_the_callers_variable() {
    macro_rules! with_expression {
        ($e:expr_2021) => {
            tensor_expr!(let t = 100; t + $e)
        };
    }
    macro_rules! with_tokens {
        ($($tokens:tt)*) => {
            tensor_expr!(let mut t = [100, 200]; $($tokens)*; t)
        };
    }
    let mut t = tensor![1_i32, 2];
    assert_eq!(with_expression!(t).to_vec(), [101, 102]);
    assert_eq!(with_tokens!(t += t).to_vec(), [100, 200]);
    assert_eq!(t.to_vec(), [2, 4]);
}

#[test]
fn two_variables_of_one_spelling_stay_apart() {
    macro_rules! add_to_own {
        ($theirs:ident) => {{
            let mut t = [10, 20];
            tensor_expr!(t = t[::-1] + $theirs);
            t
        }};
    }
    let t = [1, 2];
    assert_eq!(add_to_own!(t), [21, 12]);
}

#[test]
fn fragments_can_be_ranges_and_the_types_of_paths() {
    macro_rules! raised {
        ($x:ident, $range:expr_2021, $t:ty) => {
            tensor_expr!($x[$range] + <$t>::MAX + $x[<$t>::MIN])
        };
    }
    let x = [1_i32, 2, 3];
    assert_eq!(raised!(x, 1..3, u8), tensor![258, 259]);
}
