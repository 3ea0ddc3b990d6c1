use tensor_expr::tensor_fn;

tensor_fn! {
    fn cleared(x) { x[0] = 0; x }
}

fn main() {}
