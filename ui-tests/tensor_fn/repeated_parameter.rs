use tensor_expr::tensor_fn;

tensor_fn! {
    fn sum_of(x, x) { x + x }
}

fn main() {}
