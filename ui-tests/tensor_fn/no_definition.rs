use tensor_expr::tensor_fn;

tensor_fn! {
    const GAIN: f32 = 2.0;
}

fn main() {}
