use tensor_expr::{explain, tensor};

fn main() {
    let x = tensor![1, 2];
    explain!(x[2]);
}
