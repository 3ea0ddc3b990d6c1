use tensor_expr::tensor_expr;

fn main() {
    let mut rows = vec![vec![1.0_f32; 4]; 8];
    tensor_expr!(rows[0] = 1);
}
