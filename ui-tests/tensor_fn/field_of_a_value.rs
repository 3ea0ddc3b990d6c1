use tensor_expr::{tensor_expr, tensor_fn};

tensor_fn! {
    fn dense(x, layer) { x * layer.w }
}

fn main() {
    let x = vec![1.0_f32, 2.0];
    tensor_expr!(dense!(x, 2));
}
