use tensor_expr::{Element, Tensor, shape, tensor_expr};

fn double<T: Element>(x: &Tensor<T, shape![_]>) {
    tensor_expr!(x * 2 + 1);
}

fn main() {
    double(&Tensor::full([8], 1.0_f32));
}
