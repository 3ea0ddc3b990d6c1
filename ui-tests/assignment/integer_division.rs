use tensor_expr::{Tensor, tensor_expr};

fn main() {
    let mut ids = Tensor::full([8], 0_i32);
    tensor_expr!(ids /= 2);
}
