use tensor_expr::{Fixed, Tensor, tensor_expr};

fn main() {
    let x = Tensor::full((Fixed::<5003>,), 1.0_f32);
    tensor_expr!(x[6007]);
}
