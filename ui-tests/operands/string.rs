use tensor_expr::{Tensor, tensor_expr};

fn main() {
    let x = Tensor::full([8], 1.0_f32);
    let name = String::from("2");
    tensor_expr!(x + name);
}
