//! Batches and their methods.

use tensor_expr::{Batch, ErrorKind, Tensor, View, shape, tensor, tensor_expr};

use crate::support::{assert_error, grid, pool};

type Clips = Batch<Tensor<i32, shape![_]>>;

fn clips(samples: &[&[i32]]) -> Clips {
    samples.iter().map(|sample| Tensor::from_vec([sample.len()], sample.to_vec()).unwrap()).collect()
}

fn scalars(values: &[i32]) -> Batch<Tensor<i32, shape![]>> {
    values.iter().copied().map(Tensor::scalar).collect()
}

#[test]
fn a_statement_runs_once_for_each_sample() {
    let (x, starts, shared) = (clips(&[&[1, 2, 3], &[4, 5]]), scalars(&[1, 0]), [10, 20]);
    let got: Clips = tensor_expr!(x[starts:] * shared[starts]);
    assert_eq!(got, clips(&[&[40, 60], &[40, 50]]));
    assert_eq!(tensor_expr!(shape(x)[0] as i32), scalars(&[3, 2]));
    assert_eq!(tensor_expr!(full([starts + 1], x[0])), clips(&[&[1, 1], &[4]]));
}

#[test]
fn a_batched_tuple_keeps_plain_entries_plain() {
    let (x, shared) = (clips(&[&[1, 2], &[3]]), [10_i32, 20]);
    let (peaks, total) = tensor_expr!(let total = sum(shared); (max(x), total));
    assert_eq!((peaks, total.item()), (scalars(&[2, 3]), 30));
}

#[test]
fn lets_around_a_write_work_sample_by_sample() {
    let mut x = clips(&[&[1, 2], &[3]]);
    let got = tensor_expr!(let mut old = x; x[0] = 0; old[-1] += 10; old + x);
    assert_eq!((got, x), (clips(&[&[1, 14], &[13]]), clips(&[&[0, 2], &[0]])));
}

#[test]
fn an_empty_batch_is_valid() {
    let mut x = clips(&[]);
    tensor_expr!(x[5] += 1);
    assert_eq!(tensor_expr!(max(x)).len(), 0);
    assert_eq!(x.stack().unwrap().shape(), [0, 0]);
}

#[test]
fn the_outer_axis_can_be_viewed_as_a_batch() {
    let (x, mut out) = (grid(2, 3).with_layout("NW").unwrap(), Tensor::<i32, _>::zeros([2, 2]));
    let (rows, starts) = (Batch::from_outer(&x), scalars(&[1, 0]));
    assert_eq!(rows[1].layout(), "W");
    let crops: Batch<View<'_, i32, shape![_]>> = tensor_expr!(&rows[starts:starts + 2]);
    assert!(std::ptr::eq(&crops[0][[0]], &x[[0, 1]]));
    let mut targets = Batch::from_outer_mut(&mut out);
    tensor_expr!(targets = crops);
    assert_eq!(out, tensor![[1, 2], [10, 11]]);
}

#[test]
fn samples_can_be_stacked_padded_and_reordered() {
    let x = clips(&[&[1, 2], &[], &[3, 4]]);
    assert_eq!(x.pad_stack(-1).unwrap(), tensor![[1, 2], [-1, -1], [3, 4]]);
    assert_eq!(x.permute(&[2, 2, 0]).unwrap().stack().unwrap(), tensor![[3, 4], [3, 4], [1, 2]]);
    assert_error(x.stack(), ErrorKind::Shape, &["sample 1", "[0]", "[2]"]);
    assert_error(x.permute(&[3]), ErrorKind::Index, &["index 3", "3 samples"]);
    let ragged = Batch::from(vec![grid(1, 2), grid(2, 1)]);
    assert_eq!(ragged.pad_stack(9).unwrap(), tensor![[[0, 1], [9, 9]], [[0, 9], [10, 9]]]);
}

#[test]
fn batches_of_different_lengths_do_not_combine() {
    let (mut x, one) = (clips(&[&[1], &[2]]), scalars(&[0]));
    assert_fails!({ x + one } => Batch, "2", "1");
    assert_fails!({ x[one] = 5 } => Batch, "2", "1");
    assert_eq!(x, clips(&[&[1], &[2]]));
}

#[test]
fn a_failure_names_the_first_bad_sample_and_no_sample_is_written() {
    let original = clips(&[&[7; 100][..]; 600]);
    let mut numbers = [1; 600];
    (numbers[431], numbers[599]) = (100, 100);
    let (mut x, k) = (original.clone(), scalars(&numbers));
    pool(4).install(|| {
        assert_fails!({ x[k] } => Index, "index 100", "sample 431");
        assert_fails!({ x[k] = 0 } => Index, "index 100", "sample 431");
        assert_fails!({ x[[0, k]] += 1 } => Index, "sample 431");
        assert_fails!({ x %= k - 100 } => DivideByZero, "sample 431");
        assert_fails!({ x = max(x[k:]) - 1 } => Empty, "sample 431");
        assert_fails!({ x[1:] = x[k:] * 2 } => Shape, "sample 431");
    });
    assert_eq!(x, original);
}
