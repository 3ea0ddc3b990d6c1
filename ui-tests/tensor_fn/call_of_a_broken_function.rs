use tensor_expr::{tensor_expr, tensor_fn};

tensor_fn! {
    fn scaled(x) { x * gain }
}

fn main() {
    tensor_expr!(scaled!([1, 2]) + 1);
}
