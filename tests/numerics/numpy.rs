//! Runs each function on inputs that NumPy draws, and has `reference.py` judge the results.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use num_complex::Complex;
use tensor_expr::{
    AnyElement, AnyTensor, Error, Float, Shape, Tensor, npy, shape, tensor_expr, try_tensor_expr,
};

use crate::mel;

type Arrays = BTreeMap<String, AnyTensor>;

/// What a program gives, as arrays.
trait Outcome {
    fn arrays(self) -> Vec<AnyTensor>;
}

impl<T: AnyElement, S: Shape> Outcome for Tensor<T, S> {
    fn arrays(self) -> Vec<AnyTensor> {
        vec![self.into()]
    }
}

impl<A: Outcome, B: Outcome> Outcome for (A, B) {
    fn arrays(self) -> Vec<AnyTensor> {
        self.0.arrays().into_iter().chain(self.1.arrays()).collect()
    }
}

impl<A: Outcome, B: Outcome, C: Outcome> Outcome for (A, B, C) {
    fn arrays(self) -> Vec<AnyTensor> {
        (self.0, (self.1, self.2)).arrays()
    }
}

/// An error is one array of bytes: the name of its kind.
impl<X: Outcome> Outcome for Result<X, Error> {
    fn arrays(self) -> Vec<AnyTensor> {
        self.map_or_else(|error| Tensor::from(format!("{:?}", error.kind()).into_bytes()).arrays(), X::arrays)
    }
}

/// Takes the inputs, and names each result by its program in NumPy and its number.
macro_rules! results {
    ($inputs:ident => $($name:ident: $t:ty[$($axes:tt)*]),*; $($python:literal { $($program:tt)* })*) => {{
        $(let $name: Tensor<$t, shape![$($axes)*]> = $inputs[stringify!($name)].cast().unwrap();)*
        let cases = [$(($python, try_tensor_expr!($($program)*).arrays())),*];
        cases.into_iter().flat_map(|(python, arrays)| (0..).zip(arrays).map(move |(k, x)| (format!("{k}{python}"), x))).collect()
    }};
}

fn results_of<T: Float>(name: &str, inputs: &Arrays) -> Arrays {
    match name.split('-').next().unwrap() {
        "elements" => elements::<T>(inputs),
        "lines" => lines::<T>(inputs),
        "matrices" => matrices::<T>(inputs),
        _ => sound(inputs),
    }
}

fn elements<T: Float>(inputs: &Arrays) -> Arrays {
    results! {
        inputs => z: Complex<T>[_, _], w: Complex<T>[_, _], x: T[_, _], ids: i64[_];
        "z + w - x" { z + w - x }
        "-z * w * 3" { -z * w * 3 }
        "z / w" { z / w }
        "x / z[::-1]" { x / z[::-1] }
        "z ** 3" { z ** 3 }
        "z ** -2" { z ** -2 }
        "z ** 7" { z ** 7 }
        "z ** w" { z ** w }
        "2 ** z.T" { 2 ** z.T }
        "np.exp(z)" { exp(z) }
        "np.log(z)" { log(z) }
        "np.sqrt(z)" { sqrt(z) }
        "(np.abs(z), np.angle(z), np.conj(z))" { (abs(z), angle(z), conj(z)) }
        "(z.real, z.imag, x + 1j * z.real)" { (real(z), imag(z), complex(x, real(z))) }
        "(z == np.where(x > 0, z, w), z != w)" { (z == where(x > 0, z, w), z != w) }
        "(z.sum(), z.sum(0), (z * w).sum(1))" { (sum(z), sum(z, axis = 0), sum(z * w, axis = 1)) }
        "(z.mean(), z.mean(0), z[:, :5].prod(1))" { (mean(z), mean(z, axis = 0), prod(z[:, :5], axis = 1)) }
        "(z.cumsum(0), z.cumsum(1))" { (cumsum(z, axis = 0), cumsum(z, axis = 1)) }
        "(z @ w.T, x.T @ z, z @ w.sum(0))" { (z @ w.T, x.T @ z, z @ sum(w, axis = 0)) }
        "np.einsum('ij,kj,ik->j', z, w, z @ x.T)" { einsum("ij,kj,ik->j", z, w, z @ x.T) }
        "(z[ids], z.T[:, ids], z[x > 0])" { (z[ids], z.T[:, ids], z[x > 0]) }
        "np.concatenate([z, np.roll(w, 2, 1), x])" { concat([z, roll(w, 2, axis = 1), x]) }
        "np.stack([z, w], -1)" { stack([z, w], axis = -1) }
        "np.pad(z.ravel(), [1, 2], constant_values=3)" { pad(reshape(z, [-1]), [1, 2], value = 3) }
        "np.where(x > 0, w, z)" { let mut y = z; y[x > 0] = w[x > 0]; y }
        "np.where(x > 0, w * 2, z)" { let (mut y, kept) = (z, w[x > 0]); y[x > 0] = kept * 2; y }
        "scattered(z, ids, w[ids])" { let mut y = z; y[ids] += w[ids]; y }
    }
}

fn lines<T: Float>(inputs: &Arrays) -> Arrays {
    results! {
        inputs => z: Complex<T>[_, _, _], x: T[_, _, _], n: i64[];
        "np.fft.fft(z)" { fft(z) }
        "np.fft.ifft(z[:, ::-1, ::2])" { ifft(z[:, ::-1, ::2]) }
        "np.fft.fft(x, axis=0)" { fft(x, axis = 0) }
        "np.fft.ifft(np.fft.fft(z, axis=1))" { ifft(fft(z, axis = 1)) }
        "np.fft.rfft(x)" { rfft(x) }
        "np.fft.rfft(x.T, axis=1)" { rfft(x.T, axis = 1) }
        "np.abs(np.fft.rfft(x * 2))[..., ::-3] ** 2" { abs(rfft(x * 2))[..., ::-3] ** 2 }
        "np.fft.rfft(x + 1).sum(1)" { sum(rfft(x + 1), axis = 1) }
        "np.fft.fft(z - 1).T * 2" { fft(z - 1).T * 2 }
        "np.fft.irfft(z, n)" { irfft(z, n) }
        "np.fft.irfft(z, 9, axis=1)" { irfft(z, 9, axis = 1) }
        "np.fft.irfft(np.fft.rfft(x) * 2, x.shape[2])" { irfft(rfft(x) * 2, shape(x)[2]) }
    }
}

fn matrices<T: Float>(inputs: &Arrays) -> Arrays {
    results! {
        inputs => a: T[_, _, _], b: T[_, _, _], v: T[_], z: Complex<T>[_, _, _], definite: T[_, _, _];
        "np.linalg.solve(a, b)" { solve(a, b) }
        "np.linalg.solve(a.mT[::-1], v)" { solve(a.mT[::-1], v) }
        "np.linalg.solve(a[:, None], b)" { solve(a[:, None], b) }
        "np.linalg.solve(z, b)" { solve(z, b) }
        "np.linalg.inv(a)" { inv(a) }
        "np.linalg.inv(z)" { inv(z) }
        "np.linalg.det(a / 4)" { det(a / 4) }
        "np.linalg.det(z / 4)" { det(z / 4) }
        "np.linalg.cholesky(definite)" { cholesky(definite) }
        "np.linalg.cholesky(a)" { cholesky(a) }
        "lstsq(a, b)" { lstsq(a, b) }
        "lstsq(a, v[:, None])[..., 0]" { lstsq(a, v) }
        "qr(a)" { qr(a) }
        "qr(a.mT)" { qr(a.mT) }
        "eigh(a)" { eigh(a) }
        "svd(a)" { svd(a) }
        "svd(a.mT[:, ::-1])" { svd(a.mT[:, ::-1]) }
    }
}

fn sound(inputs: &Arrays) -> Arrays {
    let (window, filters) = (mel::hann(400), mel::filters(400, 16_000, 80));
    let sound: Tensor<f32, shape![_]> = inputs["sound"].cast().unwrap();
    let python = "0mel.log_mel(sound, mel.hann(400), 160, mel.filters(400, 16_000, 80))";
    [(python.into(), tensor_expr!(mel::log_mel!(sound, window, 160, filters)).into())].into()
}

fn python(task: &str, folder: &Path) {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut command = Command::new("python3");
    command.arg("-B").arg(root.join("tests/numerics/reference.py")).arg(task).arg(folder);
    assert!(command.env("PYTHONPATH", root.join("benches/rivals")).status().unwrap().success(), "{task}");
}

#[test]
#[ignore = "needs Python's NumPy"]
fn each_function_agrees_with_numpy() {
    let folder = tempfile::tempdir().unwrap();
    python("draw", folder.path());
    for path in Vec::from_iter(folder.path().read_dir().unwrap().map(|entry| entry.unwrap().path())) {
        let (inputs, name) = (&npy::load_npz(&path).unwrap(), path.file_name().unwrap().to_str().unwrap());
        let results =
            (if name.contains("float32") { results_of::<f32> } else { results_of::<f64> })(name, inputs);
        npy::save_npz(path.with_extension("ours"), &results).unwrap();
    }
    python("judge", folder.path());
}
