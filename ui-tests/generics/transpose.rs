use tensor_expr::{Shape, Tensor, tensor_expr};

fn flip<S: Shape>(x: &Tensor<f32, S>) {
    tensor_expr!(x.T);
}

fn main() {}
