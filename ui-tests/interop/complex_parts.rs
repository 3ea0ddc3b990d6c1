use tensor_expr::{tensor, tensor_expr};

fn main() {
    let z = tensor_expr!(complex({ tensor![1.0_f32, 2.0] }, 1));
    tensor_expr!(complex(z, 1));
}
