use tensor_expr::{Batch, Fixed, Tensor, tensor_expr};

fn main() {
    let mut x = Tensor::full([8], 1.0_f32);
    let batch = Batch::from(vec![Tensor::full((8, Fixed::<3>), 1.0_f32)]);
    tensor_expr!(x[:] = batch[:, 0]);
}
