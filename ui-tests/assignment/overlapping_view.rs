use tensor_expr::{Tensor, tensor_expr};

fn main() {
    let mut x = Tensor::full([8], 1.0_f32);
    let alias = x.view();
    tensor_expr!(x[1:] = alias[:-1]);
}
