use tensor_expr::tensor_fn;

tensor_fn! {
    fn activated(x) { map(activation, x) }
}

fn main() {}
