use tensor_expr::tensor_expr;

fn main() {
    tensor_expr!(zeros::<String>([3]) + 1);
}
