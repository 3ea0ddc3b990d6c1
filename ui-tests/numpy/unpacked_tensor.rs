use tensor_expr::{Tensor, tensor_expr};

fn main() {
    let x = Tensor::full([8], 1.0_f32);
    tensor_expr!(let (a, b) = x; a + b);
}
