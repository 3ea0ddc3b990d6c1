use tensor_expr::{tensor, tensor_expr};

fn main() {
    let x = tensor![1, 2, 3];
    tensor_expr! { x as f32 ** 2 };
}
