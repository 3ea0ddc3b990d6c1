//! A caller without the prelude, whose own items take the names that an expansion might rely on.

#![no_implicit_prelude]
#![allow(
    dead_code,
    non_camel_case_types,
    unused_macros,
    reason = "the items are only there to be in the way"
)]

use ::tensor_expr::{explain, tensor, tensor_expr, try_tensor_expr};

macro_rules! types {
    ($($name:ident)*) => { $(struct $name;)* };
}
types!(Option Some None Result Ok Err Fn FnMut Sized String Vec Box Default bool usize i64 i128 f64 str);
types!(Tensor Shape Dyn Fixed View ViewMut Error Cursor Function Outcome T0 S0);

mod core {}
mod std {}
mod tensor_expr {}

macro_rules! panic {
    () => {};
}

const fn in_bounds() -> i32 {
    1
}

const fn stage() -> i32 {
    2
}

trait Meddling {
    fn ty(&self) {}
    fn operand(&self) {}
    fn arg(&self) {}
}

impl Meddling for [i32; 3] {}

#[test]
fn shadowed_names_do_not_reach_an_expansion() {
    let x = [3_i32, 1, 2];
    let y = tensor_expr!(x[0] + x[argsort(x)][None, 0..2] + arange(2) + argmax(x) as u8);
    ::core::assert_eq!(y.to_vec(), [4, 6]);
    ::core::assert_eq!(try_tensor_expr!(x[1] + { in_bounds() }).unwrap().item(), 2);
    ::core::assert!(explain!(x * 0.5).contains("f32[3]"));
    let z = tensor_expr!(extern(|mut out| out[[0]] = stage()) -> i32[1]);
    ::core::assert_eq!(z, tensor![2]);
}

#[test]
#[allow(clippy::used_underscore_binding, reason = "these are the expansion's own names")]
fn variables_may_have_the_names_of_the_expansions_own() {
    let (_v1, _v2, _context, _value) = ([1, 2], 10, 100, 1000);
    ::core::assert_eq!(try_tensor_expr!(_v2 + _v1 + _context + _value).unwrap().to_vec(), [1111, 1112]);
}
