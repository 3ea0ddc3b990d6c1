use tensor_expr::{Fixed, Tensor, tensor_expr};

fn main() {
    let mut img = Tensor::full((480, 640, Fixed::<3>), 0_u8);
    tensor_expr!(img[0] = -1);
}
