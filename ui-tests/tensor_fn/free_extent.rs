use tensor_expr::tensor_fn;

tensor_fn! {
    fn frames(x) { windows(x, Fixed::<SIZE>) }
}

fn main() {}
