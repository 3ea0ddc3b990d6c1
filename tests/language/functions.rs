//! `tensor_fn!`.

use std::cell::Cell;

use tensor_expr::{Batch, Fixed, Float, Shape, Tensor, explain, shape, tensor, tensor_expr, tensor_fn};

use crate::support::grid;

pub const OFFSET: i32 = 100;

tensor_fn! {
    fn twice(x) { x + x }
    fn centred(x, along) { x - mean(x, axis = along, keepdims = true) }
    fn halves(x) { (x[::2], x[1::2]) }
    fn dense(x, layer) { x @ layer.w + layer.b }
    fn through(x, layer) { dense!(x, layer) }
    fn nth(x, model, i) { dense!(x, model.layers[i]) + model.layers[i].b }
    fn shifted(x) { later::negated!(x) + crate::functions::OFFSET }
    #[cfg(any())]
    fn twice(x) { nowhere!(x) }
}

mod later {
    tensor_expr::tensor_fn! {
        pub(super) fn negated(x) { private!(x) }
        fn private(x) { -x }
    }
}

struct Layer {
    w: Tensor<i32, shape![2, 2]>,
    b: [i32; 2],
}

struct Model {
    layers: Vec<Layer>,
}

fn model() -> Model {
    let layer = |k| Layer { w: tensor![[k, 0], [0, -k]], b: [10 * k, 20 * k] };
    Model { layers: vec![layer(1), layer(2)] }
}

#[test]
fn a_call_takes_any_type_rank_or_batch() {
    let (x, batch) = (tensor![1_u8, 200], Batch::from(vec![grid(1, 2), grid(2, 1)]));
    assert_gives!({ twice!(x) } => u8[2], [2, 144]);
    assert_gives!({ twice!(twice!(x / 2)[None]) } => f32[1, 2], [[2.0_f32, 400.0]]);
    assert_eq!(tensor_expr!(twice!(batch))[1].to_vec(), [0, 20]);
    fn generic<T: Float, S: Shape>(x: &Tensor<T, S>) -> Tensor<T, S> {
        tensor_expr!(twice!(x * 2))
    }
    assert_eq!(generic(&tensor![1.5_f64]), tensor![6.0]);
    assert_gives!({ #![float = f64] twice!(x / 2) } => f64[2], [1.0, 200.0]);
}

#[test]
fn outside_a_program_a_call_is_a_program() {
    let x = tensor![1, 2, 3];
    assert_eq!(twice!(x[1:] + twice!(1)), tensor![8, 10]);
    assert_eq!(halves!(x), (tensor![1, 3], tensor![2]));
    assert_eq!(later::negated!(x).to_vec(), [-1, -2, -3]);
}

#[test]
fn a_body_sees_the_functions_and_items_of_its_definition() {
    let x = tensor![1, 2];
    assert_gives!({ shifted!(x) } => i32[2], [99, 98]);
    assert_gives!({ crate::functions::shifted!(self::twice!(x)) } => i32[2], [98, 96]);
}

#[test]
fn another_crate_gives_its_functions_under_any_name() {
    use shelf::rotary::normed_rope as turn;
    let x = tensor![[3.0_f32, 4.0]];
    let pasted = tensor_expr!(x * rsqrt(mean(x * x, axis = -1, keepdims = true) + 1e-6) * 2);
    assert_eq!(tensor_expr!(shelf::rms_norm!(x, 2)), pasted);
    assert_eq!(turn!(x, 0, 2), tensor_expr!((pasted[:, ::-1] * [-1, 1])[None]));
}

#[test]
fn a_call_has_the_stages_of_its_body_pasted_in() {
    let x = tensor![0.5_f32];
    let stages = |text: String| {
        text.lines().map(|line| line.split("  ").next().unwrap().to_owned()).collect::<Vec<_>>()
    };
    let pasted = explain!(let t = clamp((x + 1 - 0) / (2 - 0), 0, 1); t * t * (3 - 2 * t) * x);
    assert_eq!(stages(explain!(shelf::smooth_step!(x + 1, 0, 2) * x)), stages(pasted));
}

#[test]
fn simple_arguments_stand_for_themselves() {
    tensor_fn! {
        fn filled(extents, T, n) { zeros::<T>(extents) + arange(n) as T + T::MAX }
        fn framed(x, size) { windows(x, Fixed::<size>) }
        fn applied(x, f) { map(f, x) }
        fn sliced(x, stop, step) { x[:stop:step] }
    }
    const TWO: usize = 2;
    let (x, n, add) = (tensor![[1.0_f32, 3.0], [5.0, 11.0]], 1, |v: f32| v + 1.0);
    assert_gives!({ centred!(x, -1) } => f32[2, 2], [[-1.0, 1.0], [-3.0, 3.0]]);
    assert_gives!({ centred!(x, [0, 1]) } => f32[2, 2], [[-4.0, -2.0], [0.0, 6.0]]);
    assert_gives!({ filled!([n + 1, 2], i8, Fixed::<TWO>) } => i32[_, 2], [[127, 128], [127, 128]]);
    assert_gives!({ framed!(x[0], TWO) } => f32[_, 2], [[1.0, 3.0]]);
    assert_gives!({ applied!(x[0], |v| v > 2.0) } => bool[2], [false, true]);
    assert_gives!({ applied!(applied!(-x[0], f32::abs), add) } => f32[2], [2.0, 4.0]);
    assert_gives!({ sliced!(x[0], None, -1) } => f32[2], [3.0, 1.0]);
    let _ = Fixed::<TWO>;
}

#[test]
fn a_body_reads_the_fields_of_a_struct() {
    let (x, model, i) = (tensor![1, 2], model(), 1);
    let (first, layers) = (&model.layers[0], &model.layers);
    assert_gives!({ dense!(x, first) } => i32[2], [11, 18]);
    assert_gives!({ dense!(x, layers[i]) } => i32[2], [22, 36]);
    assert_gives!({ through!(x, model.layers[i - 1]) } => i32[2], [11, 18]);
    assert_gives!({ nth!(x, model, i) } => i32[2], [42, 76]);
    // With no field, the brackets are a subscript.
    assert_gives!({ twice!(x[-i]) } => i32[], 4);
}

#[test]
fn a_negative_argument_keeps_its_sign_in_an_index_and_a_path() {
    struct Shift<const BY: i32>;
    impl<const BY: i32> Shift<BY> {
        const BY: i32 = BY;
    }
    tensor_fn! {
        fn moved(x, k) { x + Shift::<k>::BY }
        fn picked(rows, k) { rows[(k.pow(2) - 4) as usize].0 }
    }
    let rows = [([1, 2],), ([3, 4],)];
    assert_gives!({ moved!(picked!(rows, -2i32), -3) } => i32[2], [-2, -1]);
}

#[test]
fn any_other_argument_is_evaluated_once() {
    let count = Cell::new(0);
    let next = || count.replace(count.get() + 1) + 1;
    assert_gives!({ twice!({ next() }) + twice!([{ next() }, 0]) } => i32[2], [6, 2]);
    assert_eq!(count.get(), 2);
}

#[test]
fn a_tuple_can_be_bound_assigned_or_given() {
    let (x, mut p, mut q) = (tensor![1, 2, 3, 4], [0; 2], [0; 2]);
    assert_gives!({ let (a, b) = halves!(x); a * b } => i32[2], [2, 12]);
    tensor_expr!((p, q[::-1]) = halves!(x));
    assert_eq!((p, q), ([1, 3], [4, 2]));
}

#[test]
fn a_body_may_change_its_own_tensors() {
    tensor_fn! {
        fn counts(ids, n) {
            let mut counts = zeros::<i32>([n]);
            counts[ids] += 1;
            (counts[0], counts[-1]) = (counts[-1], counts[0]);
            counts
        }
    }
    let ids = [0_usize, 0, 1];
    assert_gives!({ counts!(ids, 3) + 10 * counts!(ids[1:], 3) } => i32[3], [0, 11, 12]);
}

#[test]
fn names_never_cross_a_call() {
    tensor_fn! {
        fn scaled(x, y) { let t = x * 10; let x = t + y; x + t }
    }
    let (t, x, y) = (tensor![1], tensor![2], tensor![3]);
    assert_gives!({ scaled!(y, t) + t + x } => i32[1], [64]);
    assert_gives!({ let t = x + x; scaled!(t, t) + t } => i32[1], [88]);
    assert_gives!({ scaled!(y, x) } => i32[1], [62]);
}

macro_rules! stamp {
    ($module:ident, $visibility:vis $name:ident($own:ident), $factor:expr) => {
        mod $module {
            tensor_expr::tensor_fn! {
                $visibility fn $name($own) { let t = $own * $factor; t + $own }
            }
        }
    };
}
stamp!(one, pub f(t), 1 + 1);
stamp!(two, pub f(t), 1 + 1);
stamp!(three, pub(crate) f(x), 5);

#[test]
fn a_macro_may_write_definitions() {
    let x = tensor![1, 2];
    assert_gives!({ one::f!(x) } => i32[2], [3, 6]);
    assert_gives!({ two::f!(x) + three::f!(x) } => i32[2], [9, 18]);
}

#[test]
fn the_target_may_be_an_argument() {
    let mut x = vec![1, 2, 3];
    tensor_expr!(x = twice!(x[::-1] + 1) + twice!(x));
    assert_eq!(x, [10, 10, 10]);
}

#[test]
fn a_run_time_error_names_the_operation_in_the_body() {
    let (x, layer) = (vec![1, 2, 3], &model().layers[0]);
    assert_fails!({ dense!(x, layer) } => Shape, "x @ layer.w");
}

macro_rules! chain {
    ($last:ident) => {};
    ($inner:ident $outer:ident $($rest:ident)*) => {
        tensor_fn! { fn $outer(x) { $inner!(x) + $inner!(0)[None][:0].sum() } }
        chain!($outer $($rest)*);
    };
}
chain!(twice d1 d2 d3 d4);

#[test]
fn a_function_that_is_reached_in_several_ways_is_one_function() {
    assert_gives!({ d4!(3) + d2!(1) } => i64[], 8);
}

struct Pair {
    w: [f32; 2],
}

#[test]
fn an_index_that_runs_code_runs_once_for_an_argument() {
    tensor_fn! {
        fn around_zero(x) { let middle = mean(x); x - middle }
        fn doubled(pair) { pair.w + pair.w }
    }
    let (pairs, calls) = ([Pair { w: [1.0, 9.0] }, Pair { w: [7.0, 2.0] }], std::cell::Cell::new(0));
    let next = || calls.replace(calls.get() + 1) % 2;
    let (values, positions) = tensor_expr!(topk(pairs[next()].w, 1));
    assert_eq!((values[[0]], positions[[0]], calls.get()), (9.0, 1, 1));
    assert_eq!((tensor_expr!(around_zero!(pairs[next()].w)).into_vec(), calls.get()), (vec![2.5, -2.5], 2));
    assert_eq!((tensor_expr!(doubled!(pairs[next()])).into_vec(), calls.get()), (vec![2.0, 18.0], 3));
}

#[test]
fn indices_that_print_alike_are_two_places() {
    let by_name =
        std::collections::HashMap::from([("a b", Pair { w: [1.0, 9.0] }), ("ab", Pair { w: [7.0, 2.0] })]);
    assert_eq!(tensor_expr!(by_name["a b"].w - by_name["ab"].w).into_vec(), [-6.0, 7.0]);
    let pairs: Vec<_> = (0..5).map(|k| Pair { w: [k as f32; 2] }).collect();
    macro_rules! difference {
        ($i:expr) => {
            tensor_expr!(pairs[$i * 2].w - pairs[2 - 1 * 2].w)
        };
    }
    #[allow(clippy::identity_op, reason = "the two indices must have the same tokens")]
    let got = difference!(2 - 1);
    assert_eq!(got.into_vec(), [2.0; 2]);
}

#[test]
fn a_body_may_name_a_crate_like_a_parameter_and_cast_an_index() {
    tensor_fn! {
        fn turned(x, std) { x / std * std::f32::consts::PI }
        fn following(pairs, i) { pairs[(i as i64 + 1) as usize].w }
    }
    let (pairs, spread, first) = ([Pair { w: [1.0, 9.0] }, Pair { w: [4.0, 2.0] }], 2.0_f32, 0_i32);
    let got = tensor_expr!(turned!(following!(pairs, first), spread));
    assert_eq!(got.into_vec(), [std::f32::consts::TAU, std::f32::consts::PI]);
}
