use tensor_expr::{Fixed, Tensor, tensor_expr};

fn main() {
    let img = Tensor::full((480, 640, Fixed::<3>), 0_u8);
    tensor_expr!(sum(exp((img - [0.5, 0.5]) / 2) * 3, axis = 0) + 1);
}
