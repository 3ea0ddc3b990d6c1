use tensor_expr::{tensor_expr, tensor_fn};

tensor_fn! {
    fn cast(x, T) { x as T }
}

fn main() {
    let x = vec![1.0_f32, 2.0];
    tensor_expr!(cast!(x, [1]));
}
