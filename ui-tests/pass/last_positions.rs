//! The twins of the cases in `late`, with the most extreme literals that fit.

use tensor_expr::{Fixed, Tensor, shape, tensor, tensor_expr};

fn first<const N: usize>(pixels: &Tensor<u8, shape![1, N]>) -> u8 {
    tensor_expr!(pixels[0, -4]).item()
}

fn main() {
    let x = Tensor::from_fn((Fixed::<5003>,), |[i]| i as i32);
    assert_eq!(tensor_expr!(x[5002]).item(), 5002);
    assert_eq!(tensor_expr!(x[10..5003]).shape(), [4993]);
    assert_eq!(first(&tensor![[1, 2, 3, 4]]), 1);
}
