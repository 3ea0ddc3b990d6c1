use tensor_expr::tensor_expr;

fn main() {
    let x = vec![1.0_f32, 2.0];
    tensor_expr!(np.linalg.eig(x));
}
