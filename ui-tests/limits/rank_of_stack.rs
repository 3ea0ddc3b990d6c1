use tensor_expr::{Tensor, tensor_expr};

fn main() {
    let deep = Tensor::full([1;
    6], 0);
    tensor_expr!(stack([deep, deep]));
}
