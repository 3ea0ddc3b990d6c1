use tensor_expr::{Tensor, tensor_expr};

fn main() {
    let m = Tensor::full([8, 4], 1.0_f32);
    tensor_expr!(zeros::<f32>(shape(m)));
}
