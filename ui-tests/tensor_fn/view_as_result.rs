use tensor_expr::tensor_fn;

tensor_fn! {
    fn rest(x) { &x[1:] }
}

fn main() {}
