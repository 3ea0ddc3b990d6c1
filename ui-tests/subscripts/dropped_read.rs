use tensor_expr::{Tensor, tensor_expr};

fn main() {
    let x = Tensor::full([8], 1.0_f32);
    let ids = Tensor::full([8], 0_i32);
    tensor_expr!(x[dropped(ids)]);
}
