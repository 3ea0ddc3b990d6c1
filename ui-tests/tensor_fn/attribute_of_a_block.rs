use tensor_expr::tensor_fn;

tensor_fn! {
    #![serial]
    fn doubled(x) { x * 2 }
}

fn main() {}
