use tensor_expr::tensor_expr;

fn main() {
    let mut x = vec![1, 2, 3];
    tensor_expr!(x = x + { std::mem::take(&mut x[0]) });
}
