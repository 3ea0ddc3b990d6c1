use tensor_expr::{Tensor, shape, tensor_expr};

fn main() {
    let x = vec![1.0_f32, 2.0];
    let _: Tensor<f32, shape![_]> = tensor_expr!(x[..2]);
}
