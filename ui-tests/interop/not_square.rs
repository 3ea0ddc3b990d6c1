use tensor_expr::{tensor, tensor_expr};

fn main() {
    let x = tensor![[1.0_f32, 2.0, 3.0], [4.0, 5.0, 6.0]];
    tensor_expr!(inv(x));
}
