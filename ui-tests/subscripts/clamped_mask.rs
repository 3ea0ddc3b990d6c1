use tensor_expr::{Tensor, tensor_expr};

fn main() {
    let x = Tensor::full([8], 1.0_f32);
    let mask = Tensor::full([8], true);
    tensor_expr!(x[clamped(mask)]);
}
