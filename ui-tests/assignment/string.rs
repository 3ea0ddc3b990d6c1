use tensor_expr::tensor_expr;

fn main() {
    let mut name = String::from("2");
    tensor_expr!(name[0] = 1);
}
