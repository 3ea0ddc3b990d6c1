use tensor_expr::Tensor;

fn main() {
    Tensor::full([1; 7], 0.0_f32);
}
