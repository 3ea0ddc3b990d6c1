use tensor_expr::Tensor;

fn main() {
    Tensor::full(8, 0.0_f32);
}
