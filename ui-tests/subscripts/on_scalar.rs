use tensor_expr::tensor_expr;

fn main() {
    let n = 4_usize;
    tensor_expr!(n[0]);
}
