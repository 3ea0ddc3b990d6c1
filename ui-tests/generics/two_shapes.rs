use tensor_expr::{Shape, Tensor, tensor_expr};

fn add<A: Shape, B: Shape>(a: &Tensor<f32, A>, b: &Tensor<f32, B>) {
    tensor_expr!(a + b);
}

fn main() {}
