use tensor_expr::{Shape, Tensor, tensor_expr};

fn store<A: Shape, B: Shape>(out: &mut Tensor<f32, A>, x: &Tensor<f32, B>) {
    tensor_expr!(out[...] = x);
}

fn main() {}
