use tensor_expr::{View, tensor_expr};

fn main() {
    let view = View::from_slice([2], &[1.0_f32, 2.0]).unwrap();
    tensor_expr!(view[0] = 1);
}
