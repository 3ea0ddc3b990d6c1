use tensor_expr::tensor_expr;

fn main() {
    let mut maybe = Some(2.0_f32);
    tensor_expr!(maybe = 1);
}
