use tensor_expr::tensor_expr;

fn main() {
    let _twice = |x| tensor_expr!(x * 2);
}
