use tensor_expr::{Tensor, shape, tensor, try_tensor_expr};

fn main() {
    let x = tensor![1, 2];
    let _: Tensor<i32, shape![2]> = try_tensor_expr!(x + 1);
}
