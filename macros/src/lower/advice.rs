//! What to write in place of a function, or a use of one, that is known from elsewhere.

use super::functions::names;

/// Names from NumPy, PyTorch, ndarray and std, and what to write here.
#[rustfmt::skip]
const FOREIGN: &[(&str, &str)] = &[
    ("len size numel", "`shape(x)[0]` for an extent, or `{ x.len() }` for the Rust method"),
    ("maximum fmax", "`max(a, b)`"), ("minimum fmin", "`min(a, b)`"), ("amax", "`max(x)`"), ("amin", "`min(x)`"),
    ("clip", "`clamp(x, low, high)`"), ("relu", "`max(x, 0)`"),
    ("power powi powf square", "`x ** y` or `pow(x, y)`"),
    ("astype cast to float int", "`x as f32`"),
    ("dot mm inner", "`a @ b`"), ("outer", "`a[:, None] * b`"),
    ("t T transpose swapaxes permuted_axes", "`x.T` or `permute(x, [1, 0])`"),
    ("flip fliplr flipud", "`x[::-1]`"), ("flatten ravel", "`reshape(x, [-1])`"),
    ("concatenate cat append hstack vstack", "`concat([a, b], axis = ..)`"),
    ("expand_dims insert_axis", "`unsqueeze(x, 0)` or `x[None]`"),
    ("ones ones_like", "`full([n], 1.0)`"), ("zeros_like", "`zeros::<f32>([n])`"),
    ("sum_axis", "`sum(x, axis = ..)`"), ("mean_axis", "`mean(x, axis = ..)`"),
    ("sliding_window_view unfold", "`windows(x, size, axis = ..)`"),
    ("eye identity", "`(arange(n)[:, None] == arange(n)) as f32`"),
    ("tril triu", "`where(arange(n)[:, None] >= arange(n), x, 0)`, or `<=` for the upper triangle"),
    ("mapv apply", "`map(f, x)`"), ("take select gather", "`x[indices]`"), ("slice", "`x[a:b]`"),
    ("norm", "`sqrt(sum(x ** 2))`, with any `axis = ..` in the sum"), ("sign signum", "`(x > 0) as i32 - (x < 0) as i32`"),
    ("not logical_not", "`!x`"), ("logical_and", "`a && b`"), ("logical_or", "`a || b`"),
    ("clone copy view to_owned", "the operand alone, which is only borrowed"),
    ("item to_vec into_vec with_shape into_dyn with_layout unwrap", "it after the macro call, on the result"),
    ("array asarray", "the list alone, or `{ tensor![[1, 2], [3, 4]] }`"), ("mod remainder", "`floor_mod(a, b)`"),
    ("floor_divide", "`floor_div(a, b)`"), ("count_nonzero", "`sum(x != 0)`"), ("diff", "`x[1:] - x[:-1]`"),
    ("fill assign", "`x[:] = value`"), ("iter into_iter", "the operation on the whole tensor, or `map(f, x)`"),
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
        [word] if word == "None" || word == "newaxis" => {
            Some(format!("`{word}` adds an axis, and stands alone in a subscript"))
        }
        [module, name] if is_module(module) => {
            let instead = match name.as_str() {
                "pi" => "std::f64::consts::PI",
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

/// The message for a name that is not in the table.
pub fn unknown(name: &str) -> String {
    let is_listed = |(names, _): &&(&str, &str)| names.split(' ').any(|foreign| foreign == name);
    let plain = name.to_lowercase().replace("arc", "a");
    let nearest = names().map(|word| (distance(plain.as_bytes(), word.as_bytes()), word)).min();
    let advice = match (FOREIGN.iter().find(is_listed), nearest) {
        (Some((_, instead)), _) => format!("write {instead}"),
        (_, Some((edits, word))) if edits <= 1 + name.len() / 6 => format!("did you mean `{word}`?"),
        _ => {
            format!("for Rust code write `{{ {name}(..) }}`, or `map({name}, x)` to apply it to each element")
        }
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
        ("round", 2) => Some("`round(x * 100) / 100` for two decimals"),
        _ => None,
    }
}

/// What to write for a named argument of NumPy's that no function here has.
pub fn for_option(option: &str) -> Option<&'static str> {
    match option {
        "dtype" => Some("write `zeros::<f32>(..)`, or cast with `as f32`"),
        "out" => Some("assign instead, as in `y[:] = exp(x)`"),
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
