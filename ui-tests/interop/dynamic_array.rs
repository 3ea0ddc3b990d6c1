use tensor_expr::tensor_expr;

fn main() {
    let x = ndarray::ArrayD::<f32>::zeros(vec![2]);
    tensor_expr!(x + 1);
}
