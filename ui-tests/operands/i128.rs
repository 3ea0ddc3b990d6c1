use tensor_expr::{Tensor, tensor_expr};

fn main() {
    let x = Tensor::full([8], 1.0_f32);
    let wide = 2_i128;
    tensor_expr!(x * wide);
}
