use tensor_expr::tensor_fn;

tensor_fn! {
    fn halved(x) { x >> 1 }
}

fn main() {
    let x = vec![1.0_f32, 2.0];
    halved!(x);
}
