//! Loading 256 MiB from the system's cache, beside `std::fs::read` of the same file.

use std::hint::black_box;
use std::path::Path;
use std::time::Instant;

use tensor_expr::{Error, Tensor, npy, safetensors};

fn seconds<X>(work: impl FnOnce() -> X) -> f64 {
    let start = Instant::now();
    black_box(work());
    start.elapsed().as_secs_f64()
}

fn report<X>(name: &str, path: &Path, load: impl Fn(&Path) -> Result<X, Error>) {
    let turns = (0..5).map(|_| [seconds(|| load(path).unwrap()), seconds(|| std::fs::read(path).unwrap())]);
    let [ours, plain] = turns.fold([f64::INFINITY; 2], |[a, b], [c, d]| [a.min(c), b.min(d)]);
    println!("{name:<28} {:>4.0} ms, {:.2} times the speed of reading it", ours * 1e3, plain / ours);
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (folder, x) = (tempfile::tempdir()?, Tensor::full([8192, 8192], 1.5_f32));
    let path = &folder.path().join("x");
    npy::save(path, &x)?;
    report(".npy", path, |path| npy::load(path));

    for cols in [8192, 64, 4] {
        let mut bytes = Vec::new();
        npy::write(&mut bytes, &x.clone().reshape([x.len() / cols, cols])?)?;
        let flag = bytes.windows(5).position(|word| word == b"False").ok_or("the header has no order")?;
        bytes[flag..][..5].copy_from_slice(b"True ");
        std::fs::write(path, bytes)?;
        report(&format!(".npy, {cols} Fortran columns"), path, |path| npy::load(path));
    }

    npy::save_npz(path, [("x", &x)])?;
    report(".npz", path, |path| npy::load_npz(path));
    safetensors::save(path, [("x", &x)])?;
    report("safetensors", path, |path| safetensors::load(path));
    Ok(())
}
