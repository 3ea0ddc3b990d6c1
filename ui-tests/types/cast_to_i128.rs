use tensor_expr::{Tensor, tensor_expr};

fn main() {
    let ids = Tensor::full([8], 0_i32);
    tensor_expr!((ids as i128) + 1);
}
