//! The Rust side of `compare.py`. Each line of input names a `.npz` file, and is answered with a time in seconds.

use std::time::{Duration, Instant};

use anyhow::Result;
use minilm::{DEFAULT_MODEL, Encoder, TextEncoder, folder_of};
use tensor_expr::npy;

const TURN: Duration = Duration::from_millis(300);

fn main() -> Result<()> {
    let (folder, arguments) = (folder_of(DEFAULT_MODEL)?, Vec::from_iter(std::env::args().skip(1)));
    // Any arguments are a file to write, and the texts whose vectors go there.
    if let [out, texts @ ..] = &arguments[..] {
        let texts = Vec::from_iter(texts.iter().map(String::as_str));
        return Ok(npy::save(out, &TextEncoder::load(&folder)?.encode(&texts)?)?);
    }
    let encoder = Encoder::load(&folder)?;
    for path in std::io::stdin().lines() {
        let (path, mut times) = (path?, Vec::new());
        let inputs = npy::load_npz(&path)?;
        let (ids, mask) = (inputs["input_ids"].cast()?, inputs["attention_mask"].cast()?);
        npy::save(path + ".npy", &encoder.encode(&ids, &mask)?)?;
        while times.iter().sum::<Duration>() < TURN {
            let start = Instant::now();
            encoder.encode(&ids, &mask)?;
            times.push(start.elapsed());
        }
        times.sort();
        println!("{}", times[times.len() / 2].as_secs_f64());
    }
    Ok(())
}
