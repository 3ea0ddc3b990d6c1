use tensor_expr::tensor_fn;

tensor_fn! {
    fn scaled(x: f32) { x * 2 }
}

fn main() {}
