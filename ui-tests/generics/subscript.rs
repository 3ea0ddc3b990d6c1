use tensor_expr::{Shape, Tensor, tensor_expr};

fn first<S: Shape>(x: &Tensor<f32, S>) {
    tensor_expr!(x[0] + 1);
}

fn main() {}
