//! What programs allocate. The allocator counts for each thread, so the tests keep to one: the programs are
//! `#![serial]`, or too small for the pool.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use tensor_expr::{Batch, Fixed, Tensor, shape, tensor, tensor_expr, try_tensor_expr};

/// Room for a few blocks. Every temporary that a test rules out is several times larger.
const BLOCKS: usize = 256 << 10;

#[derive(Clone, Copy, Default)]
struct Usage {
    calls: usize,
    live: isize,
    peak: isize,
}

thread_local!(static USAGE: Cell<Usage> = const { Cell::new(Usage { calls: 0, live: 0, peak: 0 }) });

fn record(bytes: isize) {
    let Usage { calls, live, peak } = USAGE.get();
    USAGE.set(Usage {
        calls: calls + (bytes > 0) as usize,
        live: live + bytes,
        peak: peak.max(live + bytes),
    });
}

struct Counting;

// SAFETY: every request goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        record(layout.size() as isize);
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, ptr: *mut u8, layout: Layout) {
        record(-(layout.size() as isize));
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(ptr, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// What `work` allocates, with its result dropped.
fn usage<T>(work: impl FnOnce() -> T) -> Usage {
    // Reading `TENSOR_EXPR_SIMD` allocates, once in a process.
    tensor_expr::simd_level();
    USAGE.take();
    drop(work());
    USAGE.get()
}

/// Checks that a program never holds more than its result, of that many bytes, and a few blocks.
macro_rules! assert_needs {
    ($result:expr, { $($program:tt)* }) => {{
        let Usage { live, peak, .. } = usage(|| tensor_expr!(#![serial] $($program)*));
        let result: usize = $result;
        assert!((result..result + BLOCKS).contains(&(peak as usize)), "{peak} bytes to give {result}");
        assert_eq!(live, 0, "leaked bytes");
    }};
}

const SIDE: usize = 512;
/// The size of [`matrix`].
const MATRIX: usize = SIDE * SIDE * 4;

fn matrix() -> Tensor<f32, shape![_, _]> {
    Tensor::full([SIDE, SIDE], 0.5)
}

#[test]
fn small_static_arithmetic_never_allocates() {
    let (mut p, v, dt, m) = ([1.0_f32; 3], [2.0_f32; 3], 0.5, tensor![[1.0_f32, 2.0], [3.0, 4.0]]);
    assert_eq!(usage(|| tensor_expr!(p += v * dt)).calls, 0);
    assert_eq!(usage(|| tensor_expr!(p = p[::-1] / sqrt(sum(p * p)))).calls, 0);
    assert_eq!(usage(|| tensor_expr!(exp(m.T) @ m + 1)).calls, 0);
}

#[test]
fn up_to_64_bytes_of_elements_need_no_heap() {
    assert_eq!(usage(|| Tensor::full([16], 1_u32).clone()).calls, 0);
    assert_eq!(usage(|| Tensor::full([17], 1_u32)).calls, 1);
}

#[test]
fn views_allocate_nothing() {
    let mut x = matrix();
    assert_eq!(usage(|| tensor_expr!(&x[::-2, 3:].T).len()).calls, 0);
    assert_eq!(usage(|| tensor_expr!(&mut x[5]).len()).calls, 0);
}

#[test]
fn an_elementwise_program_allocates_only_its_result() {
    let (a, b, img) = (matrix(), matrix(), Tensor::full((SIDE, SIDE, Fixed::<3>), 9_u8));
    assert_eq!(usage(|| tensor_expr!(#![serial] a * b + a)).calls, 1);
    assert_needs!(MATRIX, { let t = a * b.T; let u = t + a[::-1]; where(u > 0, u * t, b[0]) });
    assert_needs!(MATRIX, { b / (1 + exp(a * 2)) * cos(a[0]) });
    assert_needs!(3 * MATRIX, { permute((img[:, ::-1] - [1.0, 2.0, 3.0]) / 2, [2, 0, 1]) });
}

#[test]
fn a_write_allocates_nothing_unless_it_overlaps_or_can_fail_midway() {
    let (a, mut t, mut img, k) = (matrix(), matrix(), Tensor::full([SIDE, SIDE, 3], 9), 7);
    assert_eq!(usage(|| tensor_expr!(#![serial] t = a * a + t)).calls, 0);
    assert_needs!(0, { t[::-1] += tanh(a.T) });
    assert_needs!(0, {
        let step = a * 0.1;
        t -= step * step
    });
    assert_needs!(0, { t[:256] = t[256:] * 2 });
    assert_needs!(0, { img[..., 0] = img[..., 1] + img[..., 2] });
    assert_needs!(0, { img %= k });
}

#[test]
fn an_overlapping_write_needs_one_copy_of_the_selection() {
    let mut t = matrix();
    assert_needs!(MATRIX, { t = t.T * t + t[::-1] });
}

#[test]
fn gathers_make_no_full_size_temporary() {
    let (lut, img, table) = ([0.5_f32; 256], Tensor::full([SIDE, SIDE], 9_u8), matrix());
    let (ids, pos) = (vec![3_i64; SIDE], matrix());
    assert_needs!(MATRIX, { lut[img] * 2 });
    assert_needs!(MATRIX, { table[ids] + pos });
    assert_needs!(MATRIX, { table[ids, wrapped(ids + 1)] });
    assert_needs!(MATRIX, { at(table, img, clamped(img + 1)) });
}

#[test]
fn scatters_and_blends_make_no_list_of_positions() {
    let (mut t, mut counts, img) = (matrix(), [0_u32; 256], Tensor::full([SIDE, SIDE], 9_u8));
    assert_needs!(0, { t[t > 0] = 1 });
    assert_needs!(0, { counts[idiv(img, 2)] += 1 });
}

#[test]
fn reductions_never_build_the_broadcast_product() {
    let (x, c, i) = (Tensor::full([SIDE, 32], 1.0_f32), Tensor::full([64, 32], 2.0_f32), vec![1; SIDE]);
    assert_needs!(SIDE * 64 * 4, { sum((x[:, None] - c) ** 2, axis = -1) });
    assert_needs!(32 * 32 * 4, { (x[i].unsqueeze(-1) * x[:, None]).sum(dim = 0) });
}

#[test]
fn row_wise_programs_need_only_a_slab() {
    let (x, mut t) = (matrix(), matrix());
    assert_needs!(MATRIX, { softmax(x, axis = -1) });
    assert_needs!(MATRIX, { let e = exp(x - max(x, axis = 1)[:, None]); e / sum(e, axis = 1)[:, None] });
    assert_needs!(0, { t = (t - mean(t, axis = 1, keepdims = true)) / std(t, axis = 1, keepdims = true) });
    assert_needs!(0, { var(x) + argmax(x) });
}

#[test]
fn functions_that_only_reindex_copy_nothing() {
    let (x, mut t) = (matrix(), matrix());
    assert_needs!(0, { t = roll(x, 1, axis = 0) + roll(x, -1, axis = 1) - 2 * x });
    assert_needs!(0, { t = pad(x, [1, 1], axis = 1, mode = "edge")[:, 2:] + x });
    assert_needs!(0, { t = concat([x[9:], x[:9]], axis = 0) * 2 });
    assert_needs!(0, { sum(windows(reshape(x, [-1]), 3, axis = 0)) + sum(broadcast_to(x[0], [SIDE, SIDE])) });
    assert_needs!(0, { x.T @ x[0] });
}

#[test]
fn a_batch_of_views_lands_in_a_dense_buffer_without_a_copy() {
    let (x, mut out) = (Tensor::full([2, SIDE, SIDE], 1_u8), Tensor::<f32, _>::zeros([2, SIDE, SIDE]));
    let (samples, mut targets) = (Batch::from_outer(&x), Batch::from_outer_mut(&mut out));
    assert_needs!(0, { targets = samples[:, ::-1] * 0.5 });
    assert_needs!(0, { &samples[1:] });
}

#[test]
fn errors_and_panics_leak_nothing() {
    let x = Tensor::from_fn([100, 100], |[i, j]| (9999 - 100 * i - j) as i32);
    assert_eq!(usage(|| try_tensor_expr!(#![serial] idiv(sort(x, axis = 1), x)).unwrap_err()).live, 0);
    // Unlike `panic!`, this prints nothing, which would allocate in the test harness.
    let refuse = |x: i32| if x == 0 { std::panic::resume_unwind(Box::new(())) } else { x };
    let work = || tensor_expr!(#![serial] map(refuse, x) + sort(x, axis = 1));
    assert_eq!(usage(|| std::panic::catch_unwind(work).unwrap_err()).live, 0);
}
