use tensor_expr::{Tensor, shape, tensor, tensor_expr};

fn alpha<const N: usize>(pixels: &Tensor<u8, shape![1, N]>) -> u8 {
    tensor_expr!(pixels[0, -4]).item()
}

fn main() {
    alpha(&tensor![[1, 2, 3]]);
}
