use tensor_expr::{tensor, tensor_expr};

fn main() {
    let m = tensor![[1.0_f32, 2.0, 3.0], [4.0, 5.0, 6.0]];
    tensor_expr!(einsum(m, m));
}
