//! Prints the lines of a text file that are nearest in meaning to a query.

use anyhow::{Context, Result, bail};
use minilm::{DEFAULT_MODEL, TextEncoder, folder_of};
use tensor_expr::try_tensor_expr;

fn main() -> Result<()> {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    let ([file, query] | [file, query, _]) = &arguments[..] else {
        bail!(
            "usage: search FILE QUERY [MODEL]\nMODEL is a folder or a name on the hub; the default is {DEFAULT_MODEL}"
        );
    };
    let text = std::fs::read_to_string(file).with_context(|| format!("cannot read {file}"))?;
    let (numbers, lines): (Vec<usize>, Vec<&str>) = (1..)
        .zip(text.trim_start_matches('\u{feff}').lines())
        .filter(|(_, line)| !line.trim().is_empty())
        .unzip();

    let model = TextEncoder::load(&folder_of(arguments.get(2).map_or(DEFAULT_MODEL, String::as_str))?)?;
    let (documents, wanted) = (model.encode(&lines)?, model.encode(&[query])?);
    let (scores, best) = try_tensor_expr!(topk(documents @ wanted[0], 5))?;
    for (score, &at) in scores.iter().zip(&best) {
        println!("{score:.3}  {file}:{}: {}", numbers[at], lines[at]);
    }
    Ok(())
}
