use tensor_expr::tensor_fn;

tensor_fn! {
    fn deeper(x) { deeper!(x) + 1 }
}

fn main() {}
