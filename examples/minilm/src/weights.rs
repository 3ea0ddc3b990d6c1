//! The model's weights, from the tensors of its safetensors file.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use tensor_expr::{AnyTensor, Shape, Tensor, safetensors, shape};

use crate::Matrix;

type Vector = Tensor<f32, shape![_]>;

pub struct Affine<Weight> {
    pub weight: Weight,
    pub bias: Vector,
}

pub struct Block {
    pub query: Affine<Matrix>,
    pub key: Affine<Matrix>,
    pub value: Affine<Matrix>,
    pub merge: Affine<Matrix>,
    pub first_norm: Affine<Vector>,
    pub up: Affine<Matrix>,
    pub down: Affine<Matrix>,
    pub second_norm: Affine<Vector>,
}

/// Turns the token numbers of sentences into vectors.
pub struct Encoder {
    pub(crate) words: Matrix,
    pub(crate) positions: Matrix,
    pub(crate) segments: Matrix,
    pub(crate) norm: Affine<Vector>,
    pub(crate) blocks: Vec<Block>,
    pub(crate) heads: usize,
}

#[derive(serde::Deserialize)]
struct Config {
    model_type: String,
    hidden_act: String,
    layer_norm_eps: f64,
    num_attention_heads: usize,
    num_hidden_layers: usize,
}

struct Named(BTreeMap<String, AnyTensor>);

impl Named {
    fn take<S: Shape>(&mut self, name: &str) -> Result<Tensor<f32, S>> {
        let tensor = self.0.remove(name).with_context(|| format!("the weights have no tensor {name:?}"))?;
        tensor.cast().with_context(|| format!("in the tensor {name:?}"))
    }

    fn affine<S: Shape>(&mut self, name: &str) -> Result<Affine<Tensor<f32, S>>> {
        Ok(Affine {
            weight: self.take(&format!("{name}.weight"))?,
            bias: self.take(&format!("{name}.bias"))?,
        })
    }

    fn block(&mut self, number: usize) -> Result<Block> {
        let name = |part| format!("encoder.layer.{number}.{part}");
        Ok(Block {
            query: self.affine(&name("attention.self.query"))?,
            key: self.affine(&name("attention.self.key"))?,
            value: self.affine(&name("attention.self.value"))?,
            merge: self.affine(&name("attention.output.dense"))?,
            first_norm: self.affine(&name("attention.output.LayerNorm"))?,
            up: self.affine(&name("intermediate.dense"))?,
            down: self.affine(&name("output.dense"))?,
            second_norm: self.affine(&name("output.LayerNorm"))?,
        })
    }
}

impl Encoder {
    /// Reads `config.json` and `model.safetensors` from a folder.
    pub fn load(folder: &Path) -> Result<Self> {
        let path = folder.join("config.json");
        let read = || Ok::<Config, anyhow::Error>(serde_json::from_slice(&std::fs::read(&path)?)?);
        let Config { model_type, hidden_act, layer_norm_eps, num_attention_heads, num_hidden_layers } =
            read().with_context(|| format!("cannot load {}", path.display()))?;
        ensure!(
            model_type == "bert" && hidden_act == "gelu",
            "this is a {model_type} model with {hidden_act}, and only bert with gelu is written here"
        );
        ensure!(
            layer_norm_eps == 1e-12,
            "its layer_norm_eps is {layer_norm_eps}, and only 1e-12 is written here"
        );
        Self::of(safetensors::load(folder.join("model.safetensors"))?, num_hidden_layers, num_attention_heads)
    }

    pub(crate) fn of(tensors: BTreeMap<String, AnyTensor>, layers: usize, heads: usize) -> Result<Self> {
        let mut named = Named(tensors);
        Ok(Self {
            words: named.take("embeddings.word_embeddings.weight")?,
            positions: named.take("embeddings.position_embeddings.weight")?,
            segments: named.take("embeddings.token_type_embeddings.weight")?,
            norm: named.affine("embeddings.LayerNorm")?,
            blocks: (0..layers).map(|number| named.block(number)).collect::<Result<_>>()?,
            heads,
        })
    }
}
