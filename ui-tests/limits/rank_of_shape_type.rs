use tensor_expr::{Tensor, shape};

fn main() {
    let _: Option<Tensor<f32, shape![_, _, _, _, _, _, _]>> = None;
}
