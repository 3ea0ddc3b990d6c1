use tensor_expr::tensor_expr;

fn main() {
    let x = vec![1.0_f32, 2.0];
    let _: f32 = tensor_expr!(sum(x));
}
