use tensor_expr::tensor_fn;

tensor_fn! {
    fn scaled(x, k) { map(|v| v * k, x) }
}

fn main() {}
