//! Programs against the answers of NumPy and SciPy, among them every spelling that an error offers.

use std::any::type_name;

use tensor_expr::{Element, Shape, Tensor, shape, tensor_expr};

/// Defines a list of cases. Each has the inputs that it takes, its program, and its answer for each set of inputs.
macro_rules! cases {
    ($name:ident $({ $($inputs:tt)* } { $($program:tt)* } $($answer:literal)*)*) => {
        pub const $name: &[crate::Case] = &[$(crate::Case {
            program: stringify!($($program)*),
            run: |crate::Inputs { $($inputs)* }| crate::Seen::seen(tensor_expr::tensor_expr!($($program)*)),
            answers: &[$($answer),*],
        }),*];
    };
}

mod cases;
#[path = "../../macros/src/lower/spellings.rs"]
mod spellings;

struct Case {
    program: &'static str,
    run: fn(Inputs) -> Vec<Answer>,
    answers: &'static [&'static str],
}

#[derive(Debug)]
struct Answer {
    element: &'static str,
    shape: Vec<usize>,
    values: Vec<f64>,
}

impl Answer {
    /// From text such as `f32 2 : 0.5 nan`.
    fn parse(text: &'static str) -> Self {
        let (head, values) = text.split_once(':').unwrap();
        let mut head = head.split_whitespace();
        Self {
            element: head.next().unwrap(),
            shape: head.map(|size| size.parse().unwrap()).collect(),
            values: values.split_whitespace().map(|value| value.parse().unwrap()).collect(),
        }
    }

    fn agrees_with(&self, want: &Self) -> bool {
        let tolerance = if want.element == "f32" { 1e-6 } else { 1e-13 };
        let is_near = |(&got, &want): (&f64, &f64)| {
            got == want || got.is_nan() && want.is_nan() || (got - want).abs() < tolerance * want.abs()
        };
        // NumPy's positions are signed.
        (self.element.replace("usize", "i64"), &self.shape) == (want.element.into(), &want.shape)
            && self.values.iter().zip(&want.values).all(is_near)
    }
}

trait Seen {
    fn seen(self) -> Vec<Answer>;
}

impl<T: Element, S: Shape> Seen for Tensor<T, S> {
    fn seen(self) -> Vec<Answer> {
        let (shape, values) = (self.shape().as_ref().to_vec(), tensor_expr!(self as f64).to_vec());
        vec![Answer { element: type_name::<T>(), shape, values }]
    }
}

impl<A: Seen, B: Seen> Seen for (A, B) {
    fn seen(self) -> Vec<Answer> {
        self.0.seen().into_iter().chain(self.1.seen()).collect()
    }
}

macro_rules! inputs {
    ($($name:ident: $t:ty[$($axis:tt)*],)* ; $($scalar:ident: $number:ty,)*) => {
        struct Inputs {
            $($name: Tensor<$t, shape![$($axis)*]>,)*
            $($scalar: $number,)*
            f: fn(f64) -> f64,
        }

        impl Inputs {
            fn parse(lines: &[&'static str]) -> Self {
                let find = |name: &str| Answer::parse(lines.iter().find_map(|line| line.strip_prefix(name)?.strip_prefix(" = ")).unwrap());
                Self {
                    $($name: {
                        let Answer { shape, values, .. } = find(stringify!($name));
                        let shape: <shape![$($axis)*] as Shape>::Index = shape.try_into().unwrap();
                        Tensor::from_vec(shape, tensor_expr!(values as $t).into_vec()).unwrap()
                    },)*
                    $($scalar: find(stringify!($scalar)).values[0] as $number,)*
                    f: f64::cbrt,
                }
            }
        }
    };
}

inputs! {
    x: f64[_, _], y: f64[_, _], a: f64[_], b: f64[_], c: f64[_, _, _], w: f64[_], edges: f64[_], s: f32[_],
    u: u8[_], i: i64[_], j: i64[_], k: i64[_, _], p: bool[_], q: bool[_],;
    n: usize, low: f32, high: f32, value: f32, percent: i32, seed: u64,
}

fn check(cases: &[Case]) {
    let mut wrong = String::new();
    for Case { program, run, answers } in cases {
        for (want, inputs) in answers.iter().zip([cases::RANDOM, cases::EDGES]) {
            let (got, want): (_, Vec<_>) =
                (run(Inputs::parse(inputs)), want.split('|').map(Answer::parse).collect());
            if got.len() != want.len() || got.iter().zip(&want).any(|(got, want)| !got.agrees_with(want)) {
                wrong += &format!("{program}\n  gives {got:?}\n    not {want:?}\n");
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong}");
}

#[test]
fn functions_agree_on_random_and_edge_values() {
    check(cases::FUNCTIONS);
}

#[test]
fn einsum_agrees() {
    check(cases::EINSUMS);
}

#[test]
fn each_offered_spelling_does_what_it_is_offered_for() {
    check(cases::OFFERED);
    let bare = |text: &str| text.split_whitespace().collect::<String>().trim_end_matches(";x").to_owned();
    let checked: Vec<_> =
        cases::OFFERED.iter().chain(cases::FUNCTIONS).map(|case| bare(case.program)).collect();
    for (names, spelling) in spellings::SPELLINGS {
        assert!(checked.contains(&bare(spelling)), "nothing checks `{spelling}`, for {names}");
    }
}

#[test]
fn the_migration_guide_has_each_foreign_name_beside_its_spelling() {
    let guide = include_str!("../../docs/migrating.md").replace("\\|", "|");
    let missing = spellings::MISSING.iter().map(|&names| (names, None));
    for (names, spelling) in
        spellings::SPELLINGS.iter().map(|&(names, ours)| (names, Some(ours))).chain(missing)
    {
        for name in names.split(' ') {
            let has = |line: &str, text: &str| line.contains(&format!("`{text}`"));
            assert!(
                guide.lines().any(|line| has(line, name) && spelling.is_none_or(|ours| has(line, ours))),
                "{name}"
            );
        }
    }
}
