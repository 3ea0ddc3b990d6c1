//! From text to tokens, and on to vectors in batches.

use std::path::Path;

use anyhow::{Result, anyhow};
use tensor_expr::{Batch, Tensor, try_tensor_expr};
use tokenizers::{EncodeOptions, Override, Tokenizer};

use crate::{Encoder, Matrix};

/// The most tokens of a text that count, as in the model's own settings.
const LONGEST: usize = 256;
const BATCH: usize = 16;

/// Turns texts into vectors.
pub struct TextEncoder {
    tokenizer: Tokenizer,
    encoder: Encoder,
}

impl TextEncoder {
    /// Reads `tokenizer.json` and the files of [`Encoder::load`] from a folder.
    pub fn load(folder: &Path) -> Result<Self> {
        let path = folder.join("tokenizer.json");
        let tokenizer = tokenizers::from_file(&path)
            .map_err(|error| anyhow!("cannot load {}: {error}", path.display()))?;
        Ok(Self { tokenizer, encoder: Encoder::load(folder)? })
    }

    fn tokens(&self, text: &str) -> Result<Vec<u32>> {
        let mut options = EncodeOptions::default();
        (options.padding, options.truncation) = (Override::Off, Override::Off);
        let mut ids =
            self.tokenizer.encode(text, &options).wait().map_err(|error| anyhow!(error))?[0].ids().to_vec();
        // The last token marks the end, and stays.
        ids.drain(ids.len().min(LONGEST) - 1..ids.len() - 1);
        Ok(ids)
    }

    /// A unit vector for each text. Similar texts have a large dot product.
    pub fn encode(&self, texts: &[&str]) -> Result<Matrix> {
        let tokens = texts.iter().map(|text| self.tokens(text)).collect::<Result<Vec<_>>>()?;
        // Texts of like length need little padding.
        let mut order = Vec::from_iter(0..texts.len());
        order.sort_by_key(|&at| tokens[at].len());
        let mut vectors = Tensor::zeros([texts.len(), self.encoder.words.shape()[1]]);
        for places in order.chunks(BATCH) {
            let ids: Batch<_> = places.iter().map(|&at| Tensor::from(tokens[at].clone())).collect();
            let mask = try_tensor_expr!(ids == ids)?.pad_stack(false)?;
            let encoded = self.encoder.encode(&ids.pad_stack(0)?, &mask)?;
            try_tensor_expr!(vectors[places] = encoded)?;
        }
        Ok(vectors)
    }
}
