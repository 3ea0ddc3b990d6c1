//! The maths of the model: BERT's layers, and the mean over a sentence.

use tensor_expr::{Error, tensor_fn, try_tensor_expr};

use crate::{Encoder, Matrix};

tensor_fn! {
    fn dense(x, layer) {
        x @ layer.weight.T + layer.bias
    }

    fn layer_norm(x, layer) {
        let centred = x - mean(x, axis = -1, keepdims = true);
        centred * rsqrt(mean(centred ** 2, axis = -1, keepdims = true) + 1e-12) * layer.weight + layer.bias
    }

    /// From `[sentence, token, feature]` to `[sentence, head, token, feature]`.
    fn split(x, heads) {
        permute(reshape(x, [shape(x)[0], shape(x)[1], heads, idiv(shape(x)[2], heads)]), [0, 2, 1, 3])
    }

    /// Each token gathers from those that `mask` keeps.
    fn attention(x, mask, block, heads) {
        let query = split!(dense!(x, block.query), heads);
        let key = split!(dense!(x, block.key), heads);
        let value = split!(dense!(x, block.value), heads);
        let scores = query @ key.mT * rsqrt(shape(key)[3]) + where(mask, 0, ::std::primitive::f32::MIN)[:, None, None];
        let gathered = permute(softmax(scores, axis = -1) @ value, [0, 2, 1, 3]);
        dense!(reshape(gathered, [shape(x)[0], shape(x)[1], shape(x)[2]]), block.merge)
    }

    fn transformed(x, mask, block, heads) {
        let x = layer_norm!(x + attention!(x, mask, block, heads), block.first_norm);
        layer_norm!(x + dense!(gelu(dense!(x, block.up)), block.down), block.second_norm)
    }
}

impl Encoder {
    /// A unit vector for each row of token numbers. `mask` is false where a row is padded.
    pub fn encode(&self, ids: &Matrix<u32>, mask: &Matrix<bool>) -> Result<Matrix, Error> {
        let mut x = try_tensor_expr!(layer_norm!(
            self.words[ids] + self.segments[0] + self.positions[:shape(ids)[1]],
            self.norm
        ))?;
        for block in &self.blocks {
            x = try_tensor_expr!(transformed!(x, mask, block, self.heads))?;
        }
        try_tensor_expr! {
            let total = sum(where(mask[..., None], x, 0), axis = 1);
            total / norm(total, axis = -1, keepdims = true)
        }
    }
}

#[cfg(test)]
mod tests;
