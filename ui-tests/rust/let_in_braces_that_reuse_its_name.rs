use tensor_expr::tensor_expr;

fn main() {
    let x = vec![1.0_f32, 2.0];
    let _ = tensor_expr!(let x = x - mean(x); x / { x.iter().map(|x| x * x).sum::<f32>() });
}
