use tensor_expr::{Tensor, tensor_expr};

fn main() {
    let mut mask = Tensor::full([8], true);
    tensor_expr!(mask += mask);
}
