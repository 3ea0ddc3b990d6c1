//! Reads what NumPy and the `safetensors` package write, and has them read what we write. `exchange.py` is their side.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Command;

use tensor_expr::{AnyTensor, DType, ErrorKind, Tensor, npy, safetensors};

use crate::support::{assert_refused, capped};

fn python(task: &str, folder: &Path) {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/files/exchange.py");
    let status = Command::new("python3").current_dir(folder).args([script, task]).arg(folder).status();
    assert!(status.unwrap().success(), "{task}");
}

/// Each name starts with the type and the shape, and the elements count in row-major order.
fn assert_as_named(name: &str, x: &AnyTensor) {
    let sizes = Vec::from_iter(x.shape().iter().map(usize::to_string));
    assert!(name.starts_with(&format!("{}-{}-", x.dtype(), sizes.join("x"))), "{name} is {x:?}");
    macro_rules! flat {
        ($($rank:literal)*) => {
            match x.shape().len() {
                $($rank => x.cast::<f64, <[usize; $rank] as tensor_expr::IntoShape>::Shape>().map(Tensor::into_vec),)*
                _ => unreachable!(),
            }
        };
    }
    let period = if x.dtype() == DType::Bool { 2 } else { 101 };
    let want = (1..=x.shape().iter().product::<usize>()).map(|count| (count % period) as f64);
    assert!(flat!(0 1 2 3 4 5 6).unwrap().into_iter().eq(want), "{name}");
}

#[test]
#[ignore = "needs Python's NumPy, ml_dtypes and safetensors"]
fn python_writes_and_reads_each_kind_of_file() {
    let folder = tempfile::tempdir().unwrap();
    python("write", folder.path());
    let check = |tensors: BTreeMap<String, AnyTensor>| {
        tensors.iter().for_each(|(name, x)| assert_as_named(name, x));
        tensors
    };
    for entry in fs::read_dir(folder.path().join("theirs")).unwrap() {
        let (path, name) =
            entry.map(|entry| (entry.path(), entry.file_name().into_string().unwrap())).unwrap();
        let copy = folder.path().join("ours").join(&name);
        match name.rsplit('.').next().unwrap() {
            "npy" => npy::save(copy, &npy::load(path).inspect(|x| assert_as_named(&name, x)).unwrap()),
            "npz" => npy::save_npz(copy, &check(npy::load_npz(path).unwrap())),
            _ => safetensors::save(copy, &check(safetensors::load(path).unwrap())),
        }
        .unwrap();
    }
    python("compare", folder.path());

    let overclaiming = folder.path().join("unfit/overclaiming.npz");
    assert_refused(
        capped(1 << 20, || npy::load_npz(overclaiming)),
        ErrorKind::File,
        &["but there are 4000000"],
    );
    for cause in ["strings", "objects", "records", "complex", "dates", "axes"] {
        let path = folder.path().join("unfit").join(cause);
        assert_refused(npy::load(path.with_extension("npy")), ErrorKind::File, &[&format!(" {cause}")]);
        assert_refused(
            npy::load_npz(path.with_extension("npz")),
            ErrorKind::File,
            &["array \"bad\"", &format!(" {cause}")],
        );
    }
}
