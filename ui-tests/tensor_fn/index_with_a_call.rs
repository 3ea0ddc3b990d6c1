use tensor_expr::{tensor_expr, tensor_fn};

struct Layer {
    weights: [f32; 2],
}

tensor_fn! {
    fn centred(layer) { let middle = mean(layer.weights); layer.weights - middle }
}

fn main() {
    let (layers, mut turns) = ([Layer { weights: [1.0, 2.0] }, Layer { weights: [3.0, 5.0] }], 0..2);
    tensor_expr!(centred!(layers[turns.next().unwrap()]));
}
