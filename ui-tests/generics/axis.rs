use tensor_expr::{Shape, Tensor, tensor_expr};

fn total<S: Shape>(x: &Tensor<f32, S>) {
    tensor_expr!(sum(x, axis = 0) + 1);
}

fn main() {}
