use tensor_expr::{Fixed, Tensor, tensor_expr};

fn main() {
    let x = Tensor::full([8], 1.0_f32);
    let m = Tensor::full((Fixed::<3>, Fixed::<4>), 1.0_f32);
    tensor_expr!(concat([m, x], axis = 0));
}
