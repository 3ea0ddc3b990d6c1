use tensor_expr::{Float, Tensor, shape, tensor_expr};

fn store<T: Float>(out: &mut Tensor<f32, shape![_]>, x: &Tensor<T, shape![_]>) {
    tensor_expr!(out[:] = x);
}

fn main() {}
