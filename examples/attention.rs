//! A transformer's attention block: layer norm, causal multi-head attention and a residual connection.

mod support;

use support::assert_close;
use tensor_expr::{Tensor, shape, tensor_expr, tensor_fn};

const WIDTH: usize = 32;
const HEADS: usize = 4;

/// Any number of tokens. Their width is in the type, so weights of the wrong size do not compile.
type Tokens = Tensor<f32, shape![_, WIDTH]>;
type Weights = Tensor<f32, shape![WIDTH, WIDTH]>;

struct Block {
    query: Weights,
    key: Weights,
    value: Weights,
    output: Weights,
}

tensor_fn! {
    fn layer_norm(x) {
        let centred = x - mean(x, axis = -1, keepdims = true);
        centred * rsqrt(mean(centred ** 2, axis = -1, keepdims = true) + 1e-5)
    }

    /// Projects the tokens, and cuts each into heads.
    fn heads(x, weights) {
        reshape(x @ weights, [shape(x)[0], crate::HEADS, -1])
    }

    /// Each token attends to itself and to those before it.
    fn attention(x, block) {
        let (q, k, v) = (heads!(x, block.query), heads!(x, block.key), heads!(x, block.value));
        let scores = einsum("qhd,khd->hqk", q, k) / sqrt(crate::WIDTH / crate::HEADS);
        let visible = tril(ones::<bool>([shape(x)[0], shape(x)[0]]));
        let weights = softmax(where(visible, scores, f32::NEG_INFINITY), axis = -1);
        reshape(einsum("hqk,khd->qhd", weights, v), [-1, crate::WIDTH]) @ block.output
    }
}

impl Block {
    fn forward(&self, x: &Tokens) -> Tokens {
        tensor_expr!(x + attention!(layer_norm!(x), self))
    }
}

fn main() {
    let weights =
        |seed: u64| tensor_expr!(random_normal::<f32>(seed, [Fixed::<WIDTH>, Fixed::<WIDTH>]) / sqrt(WIDTH));
    let block = Block { query: weights(1), key: weights(2), value: weights(3), output: weights(4) };
    let x =
        tensor_expr!(random_normal::<f32>(5, [10, Fixed::<WIDTH>])).with_shape().expect("the width is right");
    let y = block.forward(&x);
    println!("{:?} -> {:?}, starting {:.3}", x.shape(), y.shape(), tensor_expr!(y[0, :4]));

    let normed = layer_norm!(x);
    assert!(tensor_expr!(all(abs(mean(normed, axis = 1)) + abs(var(normed, axis = 1) - 1) < 1e-3)).item());

    // A token does not see those after it.
    assert_close(&block.forward(&tensor_expr!(x[:6])), &tensor_expr!(y[:6]), 1e-5);

    // The last token sees all, and can be worked out with no mask and no batched product.
    let last = tensor_expr! {
        let products = ((normed[-1] @ block.query) * (normed @ block.key)).reshape([10, HEADS, -1]);
        let odds = exp(sum(products, axis = 2, keepdims = true) / sqrt(WIDTH / HEADS));
        let values = (normed @ block.value).reshape([10, HEADS, -1]);
        let mixed = sum(odds * values, axis = 0) / sum(odds, axis = 0);
        x[-1] + mixed.reshape([-1]) @ block.output
    };
    assert_close(&tensor_expr!(y[-1]), &last, 1e-5);
}

#[test]
fn is_causal_and_matches_the_definition() {
    main();
}
