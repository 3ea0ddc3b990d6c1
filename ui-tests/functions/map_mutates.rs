use tensor_expr::{Tensor, tensor_expr};

fn main() {
    let x = Tensor::full([8], 1.0_f32);
    let mut count = 0;
    tensor_expr!(map(|v| { count += 1; v }, x));
}
