use tensor_expr::tensor_expr;

fn main() {
    let (mut a, mut b) = ([1, 2], [3, 4]);
    tensor_expr!(a = b = 0);
}
