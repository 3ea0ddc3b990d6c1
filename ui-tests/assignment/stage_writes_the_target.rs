use tensor_expr::tensor_expr;

fn main() {
    let (mut x, y) = (vec![1, 2, 3], [0]);
    tensor_expr!(x = x[::-1] + extern(|_, _| x.fill(7), y) -> i32[1]);
}
