//! `extern(..)` with Rust functions and closures.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::{Cell, RefCell};
use std::error::Error as _;
use std::num::ParseIntError;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::rc::Rc;

use tensor_expr::{
    Batch, Element, ErrorKind, Float, Shape, Tensor, View, ViewMut, explain, shape, tensor, tensor_expr,
    try_tensor_expr,
};

fn add_one(x: View<'_, f32, shape![_]>, mut out: ViewMut<'_, f32, shape![_]>) {
    for (out, x) in out.as_mut_slice().unwrap().iter_mut().zip(x.as_slice().unwrap()) {
        *out = x + 1.0;
    }
}

fn copy<T: Element, S: Shape>(x: View<'_, T, S>, mut out: ViewMut<'_, T, S>) {
    out.as_mut_slice().unwrap().copy_from_slice(x.as_slice().unwrap());
}

fn ramp(len: usize) -> Tensor<f32, shape![_]> {
    Tensor::from_fn([len], |[i]| i as f32)
}

#[test]
#[expect(clippy::redundant_closure, reason = "its parameters must be inferred")]
fn a_function_or_closure_is_an_operand() {
    let a = ramp(3);
    let y: Tensor<f32, shape![3]> = tensor_expr!(extern(add_one, a * 2) -> f32[3] * 10);
    assert_eq!(y.to_vec(), [10.0, 30.0, 50.0]);
    let y: Tensor<f32, shape![_]> =
        tensor_expr!(extern(|x, out| add_one(x, out), a[::-1]) -> f32[shape(a)[0]]);
    assert_eq!(y.to_vec(), [3.0, 2.0, 1.0]);
    let twice = tensor_expr!(sum((extern(add_one, extern(add_one, a) -> f32[3]) -> f32[3])[1:]));
    assert_eq!(twice.item(), 7.0);
}

#[test]
fn a_stage_works_in_generic_code() {
    fn doubled<T: Float>(x: &[T]) -> Vec<T> {
        tensor_expr!(x + extern(copy, x) -> T[{ x.len() }]).into_vec()
    }
    assert_eq!(doubled(&[1.5_f64, 2.0]), [3.0, 4.0]);
}

#[test]
fn a_named_closure_can_serve_again() {
    let (a, mut calls) = (ramp(2), 0);
    let mut counted = |x: View<'_, f32, shape![_]>, out: ViewMut<'_, f32, shape![_]>| {
        calls += 1;
        add_one(x, out);
    };
    for _ in 0..2 {
        assert_eq!(tensor_expr!(extern(&mut counted, a) -> f32[2]).to_vec(), [1.0, 2.0]);
    }
    assert_eq!(calls, 2);
}

#[test]
fn inputs_are_contiguous_and_copied_only_if_need_be() {
    let m = Tensor::from_fn([40, 30], |[i, j]| (30 * i + j) as i32);
    let total = tensor_expr!(extern(
        |whole, rows, transposed, repeated, constant, list, mut out| {
            assert_eq!(whole.as_slice().unwrap().as_ptr(), m.as_slice().as_ptr());
            assert_eq!(rows.as_slice().unwrap().as_ptr(), m.as_slice()[60..].as_ptr());
            assert_eq!(transposed.as_slice().unwrap()[..2], [0, 30]);
            assert_eq!(repeated.as_slice(), Some(&[1, 1, 1][..]));
            out[[]] = constant[[]] + list[[1]];
        },
        m, m[2:5], m.T, broadcast_to(m[0, 1], [3]), 0.5, [1.0, 2.0]
    ) -> f32[]);
    assert_eq!(total.item(), 2.5);
}

#[test]
fn outputs_start_as_zeros_and_become_the_results() {
    for len in [0, 3, 100_000] {
        let mut address = std::ptr::null();
        let y = tensor_expr!(extern(|out| address = out.as_slice().unwrap().as_ptr()) -> u64[len]);
        assert_eq!(y.to_vec(), vec![0; len]);
        assert!(len <= 3 || y.as_slice().as_ptr() == address, "len {len} was copied");
    }
}

#[test]
fn several_outputs_come_from_one_call() {
    let (a, mut calls) = (tensor![3_i32, -1, 2], 0);
    let (scaled, negative) = tensor_expr! {
        let (sorted, signs) = extern(|x, mut sorted, mut signs| {
            calls += 1;
            tensor_expr!(sorted = sort(x, axis = 0); signs[0] = x < 0);
        }, a) -> (i64[3], bool[1, 3]);
        (sorted * sorted[-1], signs)
    };
    assert_eq!((scaled.to_vec(), calls), (vec![-3, 6, 9], 1));
    assert_eq!(negative, tensor![[false, true, false]]);
}

#[test]
fn a_stage_may_read_the_target_that_it_replaces() {
    let mut a = ramp(100);
    tensor_expr!(a[::-1] = extern(add_one, a) -> f32[100]);
    assert_eq!((a[[0]], a[[99]]), (100.0, 1.0));
}

#[test]
fn what_surrounds_a_stage_stays_fused() {
    let a = ramp(3);
    let text = explain!(extern(add_one, a * 2 + 1) -> f32[3] * a - 4);
    assert_eq!(text.matches("fused loop").count(), 2, "{text}");
    assert_eq!(text.matches("extern stage").count(), 1, "{text}");
}

#[test]
fn a_batch_calls_the_stage_in_order_on_the_callers_thread() {
    let batch: Batch<_> = [300_000, 0, 2, 200_000].map(ramp).into_iter().collect();
    let (seen, caller) = (Rc::new(RefCell::new(Vec::new())), std::thread::current().id());
    let ys = tensor_expr!(extern(|x, out| {
        seen.borrow_mut().push((x.len(), std::thread::current().id()));
        add_one(x, out)
    }, batch * 2) -> f32[shape(batch)[0]] - batch);
    assert_eq!(*seen.borrow(), [300_000, 0, 2, 200_000].map(|len| (len, caller)));
    assert_eq!(ys[2].to_vec(), [1.0, 2.0]);

    let sizes: Batch<_> = [2_usize, 1].map(Tensor::scalar).into_iter().collect();
    let blanks = tensor_expr!(extern(|_| ()) -> u8[sizes, 2]);
    assert_eq!([blanks[0].shape(), blanks[1].shape()], [[2, 2], [1, 2]]);
}

#[test]
fn an_error_keeps_its_source_and_leaves_the_target_unwritten() {
    let mut a = ramp(3);
    let error = try_tensor_expr!(a += extern(|mut out| {
        out[[0]] = 9.0;
        "x".parse::<i32>().map(drop)
    }) -> f32[3])
    .unwrap_err();
    assert_eq!((error.kind(), &a), (ErrorKind::Extern, &ramp(3)));
    assert!(error.source().unwrap().is::<ParseIntError>());
    assert!(error.to_string().starts_with("the extern stage failed: invalid digit"), "{error}");
}

#[test]
fn a_failing_sample_is_named_and_no_sample_is_written() {
    let mut batch: Batch<_> = [1, 2, 3].map(ramp).into_iter().collect();
    let mut calls = 0;
    let error = try_tensor_expr!(batch = 7 + extern(|x, _| {
        calls += 1;
        if x.len() == 2 { Err("two") } else { Ok(()) }
    }, batch) -> f32[])
    .unwrap_err();
    assert!(error.to_string().ends_with("(sample 1)"), "{error}");
    assert_eq!((&batch[..], calls), (&[1, 2, 3].map(ramp)[..], 2));
}

#[test]
fn bad_extents_and_inputs_fail_before_the_call() {
    let (a, negative, huge, zero) = (tensor![1_i32, 2], -1, usize::MAX / 2, 0);
    let mut calls = 0;
    let kinds = [
        try_tensor_expr!(extern(|_| calls += 1) -> u8[negative]).unwrap_err().kind(),
        try_tensor_expr!(extern(|_| calls += 1) -> u8[huge, huge]).unwrap_err().kind(),
        try_tensor_expr!(extern(|_| calls += 1) -> u8[huge]).unwrap_err().kind(),
        try_tensor_expr!(extern(|_, _| calls += 1, a % zero) -> u8[1]).unwrap_err().kind(),
    ];
    assert_eq!(kinds, [ErrorKind::Shape, ErrorKind::TooLarge, ErrorKind::TooLarge, ErrorKind::DivideByZero]);
    assert_eq!(calls, 0);
}

thread_local! {
    /// The bytes that this thread has allocated and not freed.
    static LIVE: Cell<isize> = const { Cell::new(0) };
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: it passes every request on unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        LIVE.set(LIVE.get().wrapping_add_unsigned(layout.size()));
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, ptr: *mut u8, layout: Layout) {
        LIVE.set(LIVE.get().wrapping_sub_unsigned(layout.size()));
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(ptr, layout) }
    }
}

#[test]
fn a_panic_leaks_and_corrupts_nothing() {
    let original = [50_000, 60_000].map(ramp);
    let mut batch: Batch<_> = original.iter().cloned().collect();
    let mut fail = || {
        // Unlike `panic!`, this prints nothing, so the test harness allocates nothing.
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            tensor_expr! {
                #![serial]
                batch += extern(|x, out| {
                    add_one(x, out);
                    if x.len() == 60_000 {
                        resume_unwind(Box::new(()));
                    }
                }, exp(batch[::-1] * 0)) -> f32[shape(batch)[0]]
            }
        }));
        assert!(outcome.is_err());
        LIVE.get()
    };
    // The first call may set up scratch memory that the thread keeps.
    assert_eq!(fail(), fail());
    assert_eq!(batch[..], original);
}
