use tensor_expr::tensor_expr;

fn main() {
    let rows = vec![vec![1.0_f32, 2.0], vec![3.0, 4.0]];
    tensor_expr!(rows * 2);
}
