use tensor_expr::tensor_fn;

tensor_fn! {
    fn cleared(mut x) { x }
}

fn main() {}
