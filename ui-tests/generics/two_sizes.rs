use tensor_expr::{Tensor, shape, tensor_expr};

fn add<const N: usize, const M: usize>(a: &Tensor<f32, shape![N]>, b: &Tensor<f32, shape![M]>) {
    tensor_expr!(a + b);
}

fn main() {}
