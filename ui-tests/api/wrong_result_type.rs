use tensor_expr::{Tensor, shape, tensor, tensor_expr};

fn main() {
    let x = tensor![1_u8, 2];
    let _: Tensor<u8, shape![2]> = tensor_expr!(x + 1);
}
