use tensor_expr::{tensor_expr, tensor_fn};

tensor_fn! {
    fn scaled(x, gain) { x * gain }
    #[allow(unused_imports)]
    fn other(x) { scaled!(x, 2) }
}

fn main() {
    let x = vec![1.0_f32, 2.0];
    tensor_expr!(scaled!(x, gain = 2));
}
