//! What can stand as an operand or a target, and how it is borrowed.

use std::borrow::Cow;
use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::atomic::AtomicI32;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use tensor_expr::{Tensor, shape, tensor, tensor_expr};

#[test]
fn arrays_slices_and_vecs_have_the_shapes_of_their_types() {
    let (array, points) = ([[1, 2], [3, 4]], vec![[1.0_f32, 2.0, 3.0]]);
    let slice = &array[1][..];
    assert_gives!({ array + 1 } => i32[2, 2], [[2, 3], [4, 5]]);
    assert_gives!({ slice + 1 } => i32[_], [4, 5]);
    assert_gives!({ points * 2 } => f32[_, 3], [[2.0, 4.0, 6.0]]);
}

#[test]
fn references_and_smart_pointers_are_looked_through() {
    let x = tensor![1, 2];
    let (twice, boxed, counted, shared) =
        (&&x, Box::new(x.clone()), Rc::new(x.clone()), Arc::new(vec![1, 2]));
    assert_gives!({ twice + boxed + counted + shared } => i32[2], [4, 8]);
    let (cell, cow, slice) = (RefCell::new(x), Cow::from(&[1, 2][..]), Box::<[i32]>::from([1, 2]));
    let guard = cell.borrow();
    assert_gives!({ guard + cow + slice } => i32[2], [3, 6]);
}

#[test]
fn references_to_scalars_are_constants() {
    let (x, mut gain) = (tensor![1.0_f32], 2.0_f64);
    let (gain, offset, flag) = (&mut gain, &&3_u64, &true);
    assert_gives!({ x * gain + offset + flag } => f32[1], [6.0]);
    let totals: Vec<_> = [1, 2].iter().map(|k| tensor_expr!(x[0] * k).item()).collect();
    assert_eq!(totals, [1.0, 2.0]);
}

#[test]
fn targets_are_reached_through_references_boxes_and_guards() {
    fn bump(slice: &mut [i32], tensor: &mut Tensor<i32, shape![2]>) {
        tensor_expr!(slice += 1; tensor += slice + tensor);
    }
    let (mut vec, mut boxed) = (vec![1, 2], Box::new(tensor![10, 20]));
    bump(&mut vec, &mut boxed);
    tensor_expr!(boxed[0] = boxed[1] + vec[0]);
    assert_eq!((vec, boxed.to_vec()), (vec![2, 3], vec![45, 43]));

    let lock = Mutex::new(vec![[1, 2], [3, 4]]);
    let mut guard = lock.lock().unwrap();
    tensor_expr!(guard = guard[::-1]);
    assert_eq!(*guard, [[3, 4], [1, 2]]);
}

mod weights {
    pub const GREY: [f32; 3] = [0.25, 0.5, 0.25];
    pub static OFFSET: i32 = 1;
}

#[test]
fn paths_name_constants_and_statics() {
    let pixel = [4_u8, 8, 12];
    assert_gives!({ pixel * weights::GREY + self::weights::OFFSET } => f32[3], [2.0, 5.0, 4.0]);
    assert_gives!({ min(pixel * 30, u8::MAX) } => i32[3], [120, 240, 255]);
    assert_gives!({ (pixel[0] as f64) * ::std::f64::consts::PI } => f64[], 4.0 * std::f64::consts::PI);
}

struct Particle {
    position: [f32; 2],
    motion: ([f32; 2], (f32, f32)),
}

impl Particle {
    const DRAG: f32 = 0.5;

    fn step(&mut self) {
        tensor_expr! {
            self.position += self.motion.0 * self.motion.1.1;
            self.motion.0 = self.motion.0 * Self::DRAG;
        }
    }
}

#[test]
fn fields_of_one_struct_are_borrowed_apart() {
    let mut particle = Particle { position: [1.0, 1.0], motion: ([2.0, 4.0], (9.0, 0.25)) };
    particle.step();
    assert_eq!((particle.position, particle.motion.0), ([1.5, 2.0], [1.0, 2.0]));
}

#[test]
fn an_escape_is_any_rust_expression_and_runs_once() {
    let (calls, rows) = (Cell::new(0), [vec![1, 2], vec![3, 4]]);
    let next = || calls.replace(calls.get() + 1);
    assert_gives!({ let k = { next() + 2 }; { rows[1] } *k + k + { vec![10, 20] } } => i32[_], [18, 30]);
    assert_eq!(calls.get(), 1);
    assert_gives!({ { rows[0] }[{ rows.len() - 1 }] } => i32[], 2);
}

#[test]
fn an_escape_can_be_a_target_and_runs_once() {
    let (calls, mut rows) = (Cell::new(0), [vec![1, 2], vec![3, 4]]);
    tensor_expr!({ rows[calls.replace(calls.get() + 1)] }[1:] += 5);
    assert_eq!((calls.get(), rows), (1, [vec![1, 7], vec![3, 4]]));
}

#[test]
fn variables_may_share_the_names_of_functions() {
    let (sum, max, axis, r#type) = ([1, 5], 3, [1, 1], 2);
    assert_gives!({ sum(max(sum, max) + axis, axis = 0) * r#type } => i64[], 20);
}

#[test]
fn variables_of_a_type_that_is_not_yet_inferred_work_at_once() {
    let (k, n, ints, floats) = (2.0, 1, [1, 2], vec![0.5, 1.5]);
    let x = tensor![1.0_f32, 2.0];
    assert_eq!(tensor_expr!(x[n] * k).item(), 4.0);
    assert_eq!(tensor_expr!(ints + n).to_vec(), [2, 3]);
    assert_gives!({ x * floats } => f64[2], [0.5, 3.0]);
    let _: (f32, usize) = (k, n);
}

#[test]
fn temporaries_in_braces_last_for_their_statement() {
    let cell = std::cell::RefCell::new(vec![1_i32, 2]);
    assert_gives!({ { cell.borrow().as_slice() } + 1 } => i32[_], [2, 3]);
    tensor_expr!(let mut twice = { cell.borrow() } * 2; { cell.borrow_mut() } = twice);
    tensor_expr!(let more = { cell.borrow() } + 1; { cell.borrow_mut() } = more);
    let mut copy = [0; 2];
    tensor_expr!(copy = { cell.borrow() }; { cell.borrow_mut() } += copy);
    assert_eq!(*cell.borrow(), [6, 10]);
}

#[test]
fn a_guard_ends_before_later_braces_take_it_again() {
    let cell = RefCell::new(vec![1_i32, 2, 3]);
    let mut copy = [0; 3];
    tensor_expr!(let twice = { cell.borrow() } * 2; copy = twice; { cell.borrow_mut() } = copy);
    assert_gives!({ let n = { cell.borrow()[0] }; let m = { cell.borrow_mut().pop().unwrap() }; n + m } => i32[], 8);
    tensor_expr! {
        let last = extern(|x, mut out| out[[0]] = x[[1]], { cell.borrow() }) -> i32[1];
        { cell.borrow_mut() } += last
    };
    assert_eq!(*cell.borrow(), [6, 8]);
    assert_gives!({ let a = sum({ cell.borrow_mut() }); let b = max({ cell.borrow_mut() }); a + b } => i64[], 22);
}

#[test]
fn a_closure_runs_before_later_braces_change_what_it_reads() {
    let (x, gain) = ([1, 2], AtomicI32::new(2));
    let sum = tensor_expr! {
        let scaled = map(|v: i32| v * gain.load(Relaxed), x);
        let old = { gain.swap(10, Relaxed) };
        scaled + old
    };
    assert_eq!(sum.to_vec(), [4, 6]);
}

#[test]
fn a_name_that_braces_declare_is_not_the_target() {
    let (mut x, y) = (vec![1, 2], vec![10, 20]);
    tensor_expr!(let more = map(|v: i32| v + x.iter().map(|x| x * 2).sum::<i32>(), y); x = more);
    assert_eq!(x, [16, 26]);
}

#[test]
fn braces_run_in_the_order_in_which_they_are_written() {
    let mut numbers = [2, 7].into_iter();
    assert_gives!({ full([{ numbers.next().unwrap() }], { numbers.next().unwrap() }) } => i32[_], [7, 7]);
}

#[test]
fn an_index_needs_no_suffix() {
    let (mut x, rows) = (crate::support::grid(3, 3), vec![0, 2]);
    assert_gives!({ x[rows, 1:3] } => i32[_, _], [[1, 2], [21, 22]]);
    tensor_expr!(x[rows, 0] = -1);
    assert_gives!({ let mut t = x[rows]; t += 1; t[:, 0] } => i32[_], [0, 0]);
}
