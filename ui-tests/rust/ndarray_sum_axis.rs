use tensor_expr::{Fixed, Tensor, tensor_expr};

fn main() {
    let m = Tensor::full((Fixed::<3>, Fixed::<4>), 1.0_f32);
    tensor_expr!(m.sum_axis(Axis(0)));
}
