//! Each kind of code that the macro writes, so that the caller's lints see all of them.

use tensor_expr::{explain, shape, tensor, tensor_expr, try_tensor_expr};
use tensor_expr::{Batch, Float, Shape, Tensor, View, ViewMut};

const LEN: usize = 2;

#[test]
fn operators_and_operands() {
    let (x, pair, scale) = (tensor![1, 2, 3], (2, (3, 4)), 1_000_000);
    let samples = [x.clone(), x.clone()];
    assert_eq!(tensor_expr!(-x + pair.1 .0 * (x * *2)).to_vec(), [2, 10, 24]);
    assert_eq!(tensor_expr!(where(x > 1, x % 2, x << 1) + 100_000).to_vec(), [100_002, 100_000, 100_001]);
    assert_eq!(tensor_expr!({ samples[1] } * { scale } + { (scale) }).to_vec()[0], 2_000_000);
    assert_eq!(
        tensor_expr!(
            {
                let one = 1;
                one + 1
            } * x
                * i32::MAX
        )
        .to_vec(),
        [-2, -4, -6]
    );
    assert_eq!(tensor_expr!(saturate::<u8>(exp(x * 3.135_792_468))).to_vec(), [23, 255, 255]);
    assert_eq!(tensor_expr!(#![serial] (x * [1, scale, -1]) as i64).to_vec(), [1, 2_000_000, -3]);
    let negate = |v: i32| -v;
    assert_eq!(tensor_expr!(map(|a, b| a * b, map(negate, x), x).map(i32::abs)).to_vec(), [1, 4, 9]);
}

#[test]
fn selections() {
    let (m, i): (Tensor<i32, shape![LEN, LEN + 1]>, _) = (tensor![[1, 2, 3], [4, 5, 6]], 1);
    assert_eq!(tensor_expr!(m[-1, ::-2] + m[0, 1..=2] + m[i, i:]).to_vec(), [13, 13]);
    assert_eq!(tensor_expr!(m[None, ..., [0, 2]].mT[0].T).to_vec(), [1, 3, 4, 6]);
    assert_eq!(tensor_expr!(at(permute(m, [1, 0]), wrapped([0, 4]), i)).to_vec(), [4, 5]);
    assert_eq!(tensor_expr!(m[m > 4]).to_vec(), [5, 6]);
    assert_eq!(tensor_expr!(&m[1]).to_vec(), [4, 5, 6]);
}

#[test]
fn statements() {
    let mut x = vec![1_i32, 2, 3];
    tensor_expr!(x[1:] = x[:-1]);
    tensor_expr!(let _unused = x; let old = x + 1; x[dropped([0, 7])] += 1; x <<= old;);
    assert_eq!(x, [8, 4, 16]);
    let (copy, total) = tensor_expr!(let mut copy = x; let mut idle = x; copy[0] = 0; (copy, sum(idle)));
    assert_eq!((copy.to_vec(), total.item()), (vec![0, 4, 16], 28));
    let mut tail = tensor_expr!(&mut x[1:]);
    tensor_expr!(tail %= 3);
    tensor_expr!();
    assert_eq!(x, [8, 1, 1]);
}

#[test]
fn temporary_targets() {
    let (cell, mut x) = (std::cell::RefCell::new(vec![1, 2]), tensor![1, 2]);
    tensor_expr!({ cell.borrow_mut() }[0] = 5; { x.view_mut() } += 1);
    assert_eq!((cell.into_inner(), x), (vec![5, 2], tensor![2, 3]));
}

#[test]
fn stages() {
    let m = tensor![[1_i32, 2], [4, 3]];
    assert_eq!(tensor_expr!(argmax(m @ m, axis = 0) as i64 + shape(m) + arange(2)).to_vec(), [3, 4]);
    assert_eq!(tensor_expr!(cumsum(sort(reshape(m, [-1])))[nonzero([true, false])]).to_vec(), [1]);
    assert_eq!(tensor_expr!(concat([m[0], stack([m, m])[1, 1]]).roll(1)).to_vec(), [3, 1, 2, 4]);
    assert_eq!(tensor_expr!(windows(pad(m[0], [1, 0], value = 9), 2)).to_vec(), [9, 1, 1, 2]);
    assert_eq!(tensor_expr!(squeeze(unsqueeze(full([2], 7), 0), 0) + zeros::<u8>([])).to_vec(), [7, 7]);
    assert_eq!(tensor_expr!(var(softmax(linspace::<f32>(0, 0, 2)), ddof = 1) as u8).item(), 0);
    let batch = Batch::from_outer(&m);
    assert_eq!(tensor_expr!(sum(batch)).stack().unwrap().to_vec(), [3, 7]);
}

fn fill(x: View<'_, i32, shape![_]>, mut out: ViewMut<'_, i32, shape![_]>) {
    tensor_expr!(out = x[0]);
}

#[test]
fn extern_stages() {
    let x = tensor![5, 6];
    assert_eq!(tensor_expr!(extern(fill, x) -> i32[2] + 1).to_vec(), [6, 6]);
    let (p, q) = tensor_expr!(extern(|x, p, _| fill(x, p), x) -> (i32[1], u8[1]));
    assert_eq!((p.to_vec(), q.to_vec()), (vec![5], vec![0]));
}

#[test]
fn results_and_explanations() -> Result<(), tensor_expr::Error> {
    let (mut x, i) = ([1_i32, 2], 2);
    try_tensor_expr!(x[0] = 3)?;
    try_tensor_expr!()?;
    assert_eq!(try_tensor_expr!(let y = sum(x); x = 0; y + 1)?.item(), 6);
    assert!(try_tensor_expr!(x[i]).is_err());
    assert!(explain!(x[0] = sum(x * 2) as i32).contains("x * 2"));
    Ok(())
}

fn relu<T: Float, S: Shape>(x: &Tensor<T, S>) -> Tensor<T, S> {
    tensor_expr!(max(x, 0 as T))
}

#[test]
fn generic_code() {
    assert_eq!(relu(&tensor![-1.0_f64, 2.0]), tensor![0.0, 2.0]);
}
