use tensor_expr::tensor_fn;

tensor_fn! {
    fn scaled(x, gain);
}

fn main() {}
