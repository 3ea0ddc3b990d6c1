use tensor_expr::{Tensor, tensor_expr};

fn double(v: f32) -> f32 {
    v * 2.0
}

fn main() {
    let x = Tensor::full([8], 1.0_f32);
    tensor_expr!(x.map(double));
}
