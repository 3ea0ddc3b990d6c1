use tensor_expr::tensor_fn;

tensor_fn! {
    fn alone(x) { #![serial] x * 2 }
}

fn main() {}
