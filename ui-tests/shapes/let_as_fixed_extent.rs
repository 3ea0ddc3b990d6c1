use tensor_expr::{tensor, tensor_expr};

fn main() {
    const N: usize = 2;
    let x = tensor![1, 2, 3, 4];
    tensor_expr!(let N = 3; windows(x, Fixed::<{ N + 1 }>));
}
