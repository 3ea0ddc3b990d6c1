use tensor_expr::tensor_fn;

tensor_fn! {
    fn added((a, b)) { a + b }
}

fn main() {}
