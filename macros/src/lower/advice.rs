//! What to write in place of a function, or a use of one, that is known from elsewhere.

use syn::Result;

use super::composed;
use super::functions::{self, function};
use super::spellings::{MISSING, SPELLINGS};
use crate::syntax::{Call, Expr, Kind, NEW_AXIS};

/// The names for which the advice is no program.
#[rustfmt::skip]
const OUTSIDE: &[(&str, &str)] = &[
    ("clone copy view to_owned ascontiguousarray", "the operand alone, which is only borrowed"),
    ("item to_vec into_vec tolist with_shape into_dyn with_layout unwrap", "it after the macro call, on the result"),
    ("iter into_iter", "the operation on the whole tensor, or `map(f, x)`"),
    ("from_dlpack", "`dlpack::Import::from_raw` before the macro call, with the feature `dlpack`"),
    ("finfo iinfo", "Rust's constant, such as `f32::EPSILON` or `i32::MAX`"),
];

pub const ONE_SIDED_CLAMP: &str =
    "`clamp(x, low, high)` needs both bounds; for one, write `max(x, low)` or `min(x, high)`";

/// Whether a name is that of an array library in Python. It may be a variable too.
pub fn is_module(name: &str) -> bool {
    ["np", "numpy", "jnp", "torch", "math"].contains(&name)
}

/// The message for an operand, given as a variable and its fields, that can only be meant as in Python.
pub fn for_operand(spelling: &[String]) -> Option<String> {
    match spelling {
        [word] if NEW_AXIS.contains(&word.as_str()) => {
            Some(format!("`{word}` adds an axis, and stands alone in a subscript"))
        }
        [module, name] if is_module(module) => {
            let instead = match name.as_str() {
                "pi" => "std::f64::consts::PI",
                "e" => "std::f64::consts::E",
                "inf" => "f32::INFINITY",
                "nan" => "f32::NAN",
                "newaxis" => "None",
                _ => return None,
            };
            Some(format!(
                "there are no modules here; write `{instead}`, or `{{ {module}.{name} }}` for a field of your own"
            ))
        }
        _ => None,
    }
}

fn listed(names: &str, name: &str) -> bool {
    names.split(' ').any(|foreign| foreign == name)
}

/// Our spelling of a call that is known from elsewhere, such as `maximum(a, b)` or `np.add.outer(a, b)`.
pub fn spelling(call: &Call) -> Option<&'static str> {
    let receiver = call.arguments.first().and_then(|first| first.text.split_once('.'));
    let dotted =
        receiver.filter(|(module, _)| is_module(module)).map(|(_, ufunc)| format!("{ufunc}.{}", call.name));
    let find = |name: &String| SPELLINGS.iter().find(|(names, _)| listed(names, name)).map(|&(_, ours)| ours);
    dotted.iter().chain([&call.name]).find_map(find)
}

/// Refuses a call of a function that does not exist.
pub fn refuse_unknown(expr: &Expr) -> Result<()> {
    match &expr.kind {
        Kind::Call(call) if function(&call.name, 0).is_none() && composed::row(&call.name).is_none() => {
            Err(expr.error(unknown(call)))
        }
        _ => Ok(()),
    }
}

pub fn refuse_missing_feature(expr: &Expr) -> Result<()> {
    let Kind::Call(Call { name, .. }) = &expr.kind else { return Ok(()) };
    functions::missing_feature(name).map_or(Ok(()), |feature| {
        Err(expr.error(format!(
            "`{name}` needs the feature `{feature}`; add it to tensor-expr in your Cargo.toml"
        )))
    })
}

/// The message for a name that is not in the table.
pub fn unknown(call: &Call) -> String {
    let (name, plain) = (&call.name, call.name.to_lowercase().replace("arc", "a"));
    let words = functions::names().chain(composed::names());
    // Among equally near words, one that starts alike comes first.
    let nearest = words
        .map(|word| (distance(plain.as_bytes(), word.as_bytes()), word))
        .min_by_key(|&(edits, word)| (edits, word.bytes().next() != plain.bytes().next(), word));
    let advice = if name == "len" {
        "write `shape(x)[0]` for an extent, or `{ x.len() }` for the Rust method".into()
    } else if let Some(ours) = spelling(call) {
        format!("write `{ours}`")
    } else if let Some((_, instead)) = OUTSIDE.iter().find(|(names, _)| listed(names, name)) {
        format!("write {instead}")
    } else if MISSING.iter().any(|names| listed(names, name)) {
        "it has no counterpart here, but `extern(f, x) -> f32[n]` hands tensors to other code".into()
    } else if let Some((_, word)) = nearest.filter(|&(edits, _)| edits <= 1 + name.len() / 6) {
        format!("did you mean `{word}`?")
    } else {
        format!(
            "call a `tensor_fn!` as `{name}!(..)`, and a Rust function as `map({name}, x)` on each element, \
             or as `{{ {name}(..) }}` on Rust values"
        )
    };
    format!("there is no function `{name}`; {advice}")
}

/// What may be meant by a function with a number of arguments that only NumPy takes.
pub fn for_count(name: &str, count: usize) -> Option<&'static str> {
    match (name, count) {
        ("arange", 2 | 3) => Some("`start + arange(n) * step`"),
        ("where", 1) => Some("`where(condition, a, b)`, or `nonzero(mask)` for the positions"),
        ("min", 3..) => Some("`min(a, min(b, c))`"),
        ("max", 3..) => Some("`max(a, max(b, c))`"),
        ("bincount", 1) => Some("`bincount(ids, max(ids) + 1)`"),
        ("irfft", 1) => Some("`irfft(x, n)`, since two lengths `n` have spectra of one length"),
        ("round", 2) => Some("`round(x * 100) / 100` for two decimals"),
        _ => None,
    }
}

/// What to write for a named argument of NumPy's that no function here has.
pub fn for_option(function: &str, option: &str) -> Option<String> {
    let is_typed = listed("zeros ones eye arange linspace random_uniform random_normal", function);
    match option {
        "dtype" if is_typed => Some(format!("write `{function}::<f32>(..)`")),
        "dtype" if function == "full" => Some("give the value that type, as in `full([n], 1f32)`".into()),
        "dtype" => Some(format!("cast the argument, as in `{function}(x as f64)`")),
        "out" => Some("assign instead, as in `y[:] = exp(x)`".into()),
        "n" if function == "irfft" => Some("write `irfft(x, n)`".into()),
        "n" if function.ends_with("fft") => Some("cut or `pad` the argument first".into()),
        "full_matrices" | "mode" if listed("svd qr", function) => {
            Some("the factors are always the reduced ones".into())
        }
        "side" => Some("write `right = true` for `side = \"right\"`".into()),
        "correction" => Some("write `ddof`".into()),
        _ => None,
    }
}

/// The fewest insertions, deletions, replacements and swaps of neighbours that turn one word into the other.
fn distance(from: &[u8], to: &[u8]) -> usize {
    let mut edits = vec![vec![0; to.len() + 1]; from.len() + 1];
    for i in 0..=from.len() {
        for j in 0..=to.len() {
            edits[i][j] = if i == 0 || j == 0 {
                i + j
            } else {
                let replaced = edits[i - 1][j - 1] + usize::from(from[i - 1] != to[j - 1]);
                let is_swap = i > 1 && j > 1 && (from[i - 1], from[i - 2]) == (to[j - 2], to[j - 1]);
                let swapped = if is_swap { edits[i - 2][j - 2] + 1 } else { replaced };
                replaced.min(swapped).min(edits[i - 1][j].min(edits[i][j - 1]) + 1)
            };
        }
    }
    edits[from.len()][to.len()]
}
