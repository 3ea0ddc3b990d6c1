//! Definitions, and the functions that are composed of others.

use tensor_expr::{tensor, tensor_expr, tensor_fn};

struct Layer {
    gain: f32,
}

tensor_fn! {
    /// Calls the next.
    fn activated(x, layer) { gelu(scaled!(x, layer.gain)) }
    fn scaled(x, gain) { let y = x * gain; y + y }
}

#[test]
fn definitions_and_their_calls_raise_no_lint() {
    tensor_fn! {
        fn halves(x) { (x[:1], x[1:]) }
    }
    let (mut x, layers) = (tensor![0.0_f32, 8.0], [Layer { gain: 2.0 }]);
    tensor_expr!((x[1:], x[:1]) = halves!(activated!(x, layers[0]) * layers[0].gain));
    assert_eq!(x, tensor![64.0, 0.0]);
    assert_eq!(
        scaled!(einsum("i,i,i", x, x, triu(eye::<f32>(2))[0]), 0.5).item().to_bits(),
        4096.0_f32.to_bits()
    );
}
