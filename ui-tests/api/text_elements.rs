use tensor_expr::tensor;

fn main() {
    tensor!["a", "b"];
}
