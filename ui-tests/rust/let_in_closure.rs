use tensor_expr::{Tensor, tensor_expr};

fn main() {
    let (x, k) = (Tensor::full([8], 1.0_f32), 2.0);
    tensor_expr!(let k = max(x); map(|v| v < k || v > 9.0, x));
}
