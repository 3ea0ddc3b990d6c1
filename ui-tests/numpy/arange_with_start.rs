use tensor_expr::tensor_expr;

fn main() {
    tensor_expr!(arange(1, 10));
}
