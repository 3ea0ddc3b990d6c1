//! A transformer's attention block: layer norm, causal multi-head attention and a residual connection.

mod support;

use support::{assert_close, noise};
use tensor_expr::{Fixed, Tensor, shape, tensor_expr};

const WIDTH: usize = 32;
const HEADS: usize = 4;

/// Any number of tokens. Their width is in the type, so weights of the wrong size do not compile.
type Tokens = Tensor<f32, shape![_, WIDTH]>;
type Weights = Tensor<f32, shape![WIDTH, WIDTH]>;

fn layer_norm(x: &Tokens) -> Tokens {
    tensor_expr! {
        let centred = x - mean(x, axis = -1, keepdims = true);
        centred * rsqrt(mean(centred ** 2, axis = -1, keepdims = true) + 1e-5)
    }
}

struct Block {
    query: Weights,
    key: Weights,
    value: Weights,
    output: Weights,
}

impl Block {
    fn forward(&self, x: &Tokens) -> Tokens {
        let (normed, [n, _]) = (layer_norm(x), x.shape());
        tensor_expr! {
            // The heads go first, where `@` treats them as a batch of matrices.
            let q = (normed @ self.query).reshape([n, HEADS, -1]).permute([1, 0, 2]);
            let k = (normed @ self.key).reshape([n, HEADS, -1]).permute([1, 0, 2]);
            let v = (normed @ self.value).reshape([n, HEADS, -1]).permute([1, 0, 2]);

            let scores = q @ k.mT / sqrt(WIDTH / HEADS);
            let visible = arange(n) <= arange(n)[:, None];
            let weights = softmax(where(visible, scores, f32::NEG_INFINITY), axis = -1);
            x + (weights @ v).permute([1, 0, 2]).reshape([n, WIDTH]) @ self.output
        }
    }
}

fn main() {
    let weights = |seed| tensor_expr!({ noise((Fixed::<WIDTH>, Fixed::<WIDTH>), seed) } / sqrt(WIDTH));
    let block = Block { query: weights(1), key: weights(2), value: weights(3), output: weights(4) };
    let x = noise((10, Fixed::<WIDTH>), 5);
    let y = block.forward(&x);
    println!("{:?} -> {:?}, starting {:.3}", x.shape(), y.shape(), tensor_expr!(y[0, :4]));

    let normed = layer_norm(&x);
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
