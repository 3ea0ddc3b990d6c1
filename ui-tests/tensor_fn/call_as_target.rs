use tensor_expr::{tensor_expr, tensor_fn};

tensor_fn! {
    #[allow(unused_imports)]
    fn first(x) { x[0] }
}

fn main() {
    let x = vec![1.0_f32, 2.0];
    tensor_expr!(first!(x) = 1);
}
