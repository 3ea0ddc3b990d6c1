use tensor_expr::tensor;

fn main() {
    tensor![[1, 2], [3]];
}
