use tensor_expr::tensor_fn;

tensor_fn! {
    fn scaled(x) { let y = x * 2; }
}

fn main() {}
