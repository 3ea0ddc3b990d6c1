use tensor_expr::tensor_fn;

tensor_fn! {
    fn clipped(x) { clip(x, 0, 1) }
}

fn main() {}
