use tensor_expr::tensor_expr;

fn main() {
    tensor_expr!(zeros([3], dtype = f32));
}
