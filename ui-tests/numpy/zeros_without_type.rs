use tensor_expr::tensor_expr;

fn main() {
    tensor_expr!(zeros([2, 3]));
}
