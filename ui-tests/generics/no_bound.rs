use tensor_expr::{Tensor, shape, tensor_expr};

fn double<T>(x: &Tensor<T, shape![_]>) {
    tensor_expr!(x * 2);
}

fn main() {
    double(&Tensor::full([8], 1.0_f32));
}
