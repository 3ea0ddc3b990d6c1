use tensor_expr::{Tensor, tensor_expr};

fn main() {
    let mask = Tensor::full([8], true);
    tensor_expr!(mask + mask);
}
