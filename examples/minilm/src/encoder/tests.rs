//! A small model with random weights, beside plain loops in `f64`.

use std::collections::BTreeMap;

use tensor_expr::{AnyTensor, ErrorKind, shape, tensor, tensor_expr};

use crate::Encoder;

const WIDTH: usize = 8;
const HEAD: usize = 4;
const LAYERS: usize = 2;

type Weights = BTreeMap<String, AnyTensor>;

fn weights() -> Weights {
    let mut weights = Weights::new();
    let mut add = |name: String, rows: usize, cols: Option<usize>| {
        let (seed, count) = (weights.len(), rows * cols.unwrap_or(1));
        let flat = tensor_expr!(random_normal::<f32>(seed, [count]) / 2);
        let weight = cols.map_or(flat.clone().into(), |cols| flat.reshape([rows, cols]).unwrap().into());
        weights.insert(format!("{name}.weight"), weight);
        weights.insert(format!("{name}.bias"), tensor_expr!(random_normal::<f32>(seed + 1, [rows])).into());
    };
    for table in ["word", "position", "token_type"] {
        add(format!("embeddings.{table}_embeddings"), 10, Some(WIDTH));
    }
    add("embeddings.LayerNorm".into(), WIDTH, None);
    for layer in 0..LAYERS {
        let name = |part: &str| format!("encoder.layer.{layer}.{part}");
        for part in ["self.query", "self.key", "self.value", "output.dense"] {
            add(name(&format!("attention.{part}")), WIDTH, Some(WIDTH));
        }
        add(name("intermediate.dense"), 3 * WIDTH, Some(WIDTH));
        add(name("output.dense"), WIDTH, Some(3 * WIDTH));
        add(name("attention.output.LayerNorm"), WIDTH, None);
        add(name("output.LayerNorm"), WIDTH, None);
    }
    weights
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn plain(weights: &Weights, ids: &[usize]) -> Vec<f64> {
    let vector = |name: &str| weights[name].cast::<f64, shape![_]>().unwrap().into_vec();
    let rows = |name: &str| {
        let matrix = weights[&format!("{name}.weight")].cast::<f64, shape![_, _]>().unwrap();
        Vec::from_iter(matrix.outer_iter().map(|row| row.to_vec()))
    };
    let add = |a: &[f64], b: &[f64]| Vec::from_iter(a.iter().zip(b).map(|(a, b)| a + b));
    let biased = |x: Vec<f64>, name: &str| add(&x, &vector(&format!("{name}.bias")));
    let dense = |x: &[f64], name: &str| biased(rows(name).iter().map(|row| dot(row, x)).collect(), name);
    let normed = |x: Vec<f64>, name: &str| {
        let centred = add(&x, &[-x.iter().sum::<f64>() / WIDTH as f64; WIDTH]);
        let deviation = (dot(&centred, &centred) / WIDTH as f64).sqrt();
        biased(
            centred.iter().zip(vector(&format!("{name}.weight"))).map(|(x, w)| x / deviation * w).collect(),
            name,
        )
    };

    let [words, places, segments] =
        ["word", "position", "token_type"].map(|of| rows(&format!("embeddings.{of}_embeddings")));
    let embedded = ids.iter().zip(&places).map(|(&id, place)| add(&add(&words[id], place), &segments[0]));
    let mut tokens = Vec::from_iter(embedded.map(|x| normed(x, "embeddings.LayerNorm")));
    for layer in 0..LAYERS {
        let name = |part: &str| format!("encoder.layer.{layer}.{part}");
        let [queries, keys, values] = ["query", "key", "value"].map(|part| {
            Vec::from_iter(tokens.iter().map(|x| dense(x, &name(&format!("attention.self.{part}")))))
        });
        for (x, query) in tokens.iter_mut().zip(queries) {
            let gathered = Vec::from_iter((0..WIDTH).map(|feature| {
                let start = feature / HEAD * HEAD;
                let score =
                    |key: &Vec<f64>| dot(&query[start..][..HEAD], &key[start..]) / (HEAD as f64).sqrt();
                let shares = Vec::from_iter(keys.iter().map(|key| score(key).exp()));
                dot(&shares, &Vec::from_iter(values.iter().map(|value| value[feature])))
                    / shares.iter().sum::<f64>()
            }));
            *x = normed(
                add(x, &dense(&gathered, &name("attention.output.dense"))),
                &name("attention.output.LayerNorm"),
            );
            let wide = dense(x, &name("intermediate.dense"));
            let wide = Vec::from_iter(wide.iter().map(|x| x * (1.0 + libm::erf(x / 2_f64.sqrt())) / 2.0));
            *x = normed(add(x, &dense(&wide, &name("output.dense"))), &name("output.LayerNorm"));
        }
    }
    let total = tokens.iter().fold(vec![0.0; WIDTH], |total, x| add(&total, x));
    total.iter().map(|x| x / dot(&total, &total).sqrt()).collect()
}

#[test]
fn a_padded_batch_equals_each_sentence_alone() {
    let (encoder, ids) = (
        Encoder::of(weights(), LAYERS, WIDTH / HEAD).unwrap(),
        tensor![[3, 1, 4, 9], [2, 7, 0, 0]].into_dyn(),
    );
    let got = encoder.encode(&ids, &tensor_expr!(ids != 0)).unwrap();
    let want = [plain(&weights(), &[3, 1, 4, 9]), plain(&weights(), &[2, 7])].concat();
    assert!(tensor_expr!(max(abs(reshape(got, [-1]) - want))).item() < 1e-5, "{got}\n{want:?}");

    let unknown = tensor![[10]].into_dyn();
    assert_eq!(encoder.encode(&unknown, &tensor_expr!(unknown != 0)).unwrap_err().kind(), ErrorKind::Index);
}

#[test]
fn a_missing_tensor_is_named() {
    let error = Encoder::of(weights(), LAYERS + 1, 2).err().unwrap();
    assert!(error.to_string().contains("encoder.layer.2.attention.self.query.weight"), "{error}");
}
