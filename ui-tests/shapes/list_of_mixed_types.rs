use tensor_expr::tensor_expr;

fn main() {
    tensor_expr!([1u8, 2.5]);
}
