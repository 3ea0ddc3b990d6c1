//! The one table of functions and operators, and advice on names that are not in it.

use super::graph::Fold;

/// How a name is lowered. The strings name items of the runtime.
#[derive(Clone, Copy, PartialEq)]
pub enum Function {
    /// A fused operator, and its number of arguments.
    Operator(&'static str, usize),
    Division(&'static str),
    Shift(&'static str),
    Math(&'static str, usize),
    Power {
        on_integers: bool,
    },
    Where,
    Map,
    Cast,
    Saturate,
    Reduce(&'static str, Fold),
    Cumsum,
    Softmax,
    Sort {
        positions: bool,
    },
    Nonzero,
    Matmul,
    /// A selector, or a word that only a subscript takes.
    Selection,
    Reshape,
    BroadcastTo,
    Full,
    Zeros,
    Unsqueeze,
    Squeeze,
    Join {
        stacks: bool,
    },
    Roll,
    Pad,
    Windows,
    Shape,
    Arange,
    Linspace,
}

use Function::*;

/// Of the rows with one name, an operator is chosen if its number of arguments fits, and else the last.
#[rustfmt::skip]
const FUNCTIONS: &[(&str, Function)] = &[
    ("+", Operator("Pos", 1)), ("+", Operator("Add", 2)),
    ("-", Operator("Neg", 1)), ("-", Operator("Sub", 2)),
    ("*", Operator("Mul", 2)), ("/", Operator("Div", 2)),
    ("%", Division("Rem")), ("idiv", Division("Idiv")),
    ("floor_div", Division("FloorDiv")), ("floor_mod", Division("FloorMod")),
    ("**", Power { on_integers: true }), ("pow", Power { on_integers: true }), ("fpow", Power { on_integers: false }),
    ("==", Operator("Eq", 2)), ("!=", Operator("Ne", 2)),
    ("<", Operator("Lt", 2)), ("<=", Operator("Le", 2)), (">", Operator("Gt", 2)), (">=", Operator("Ge", 2)),
    ("&", Operator("BitAnd", 2)), ("|", Operator("BitOr", 2)), ("^", Operator("BitXor", 2)),
    ("!", Operator("Not", 1)), ("~", Operator("Not", 1)), ("&&", Operator("And", 2)), ("||", Operator("Or", 2)),
    ("<<", Shift("Shl")), (">>", Shift("Shr")),
    ("abs", Operator("Abs", 1)), ("fabs", Operator("Fabs", 1)), ("clamp", Operator("Clamp", 3)),
    ("min", Operator("Min", 2)), ("min", Reduce("Min", Fold::Extreme)),
    ("max", Operator("Max", 2)), ("max", Reduce("Max", Fold::Extreme)),
    ("floor", Operator("Floor", 1)), ("ceil", Operator("Ceil", 1)),
    ("trunc", Operator("Trunc", 1)), ("round", Operator("Round", 1)),
    ("sqrt", Operator("Sqrt", 1)), ("mul_add", Operator("MulAdd", 3)),
    ("is_nan", Operator("IsNan", 1)), ("is_finite", Operator("IsFinite", 1)),
    ("where", Where), ("map", Map), ("as", Cast), ("saturate", Saturate),

    ("rsqrt", Math("Rsqrt", 1)), ("cbrt", Math("Cbrt", 1)),
    ("exp", Math("Exp", 1)), ("exp2", Math("Exp2", 1)), ("expm1", Math("Expm1", 1)),
    ("log", Math("Log", 1)), ("ln", Math("Log", 1)),
    ("log2", Math("Log2", 1)), ("log10", Math("Log10", 1)), ("log1p", Math("Log1p", 1)),
    ("sin", Math("Sin", 1)), ("cos", Math("Cos", 1)), ("tan", Math("Tan", 1)),
    ("asin", Math("Asin", 1)), ("acos", Math("Acos", 1)), ("atan", Math("Atan", 1)), ("atan2", Math("Atan2", 2)),
    ("sinh", Math("Sinh", 1)), ("cosh", Math("Cosh", 1)), ("tanh", Math("Tanh", 1)),
    ("asinh", Math("Asinh", 1)), ("acosh", Math("Acosh", 1)), ("atanh", Math("Atanh", 1)),
    ("erf", Math("Erf", 1)), ("sigmoid", Math("Sigmoid", 1)),

    ("sum", Reduce("Sum", Fold::Total)), ("prod", Reduce("Prod", Fold::Total)), ("mean", Reduce("Mean", Fold::Mean)),
    ("var", Reduce("Var", Fold::Spread)), ("std", Reduce("Std", Fold::Spread)),
    ("argmin", Reduce("Argmin", Fold::Position)), ("argmax", Reduce("Argmax", Fold::Position)),
    ("any", Reduce("Any", Fold::Logical)), ("all", Reduce("All", Fold::Logical)),
    ("cumsum", Cumsum), ("softmax", Softmax), ("nonzero", Nonzero), ("@", Matmul), ("matmul", Matmul),
    ("sort", Sort { positions: false }), ("argsort", Sort { positions: true }),

    (".T", Selection), (".mT", Selection), ("permute", Selection), ("at", Selection),
    ("clamped", Selection), ("wrapped", Selection), ("dropped", Selection), ("newaxis", Selection),
    ("reshape", Reshape), ("broadcast_to", BroadcastTo), ("full", Full), ("zeros", Zeros),
    ("unsqueeze", Unsqueeze), ("squeeze", Squeeze), ("concat", Join { stacks: false }), ("stack", Join { stacks: true }),
    ("roll", Roll), ("pad", Pad), ("windows", Windows), ("shape", Shape), ("arange", Arange), ("linspace", Linspace),
];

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
    ("concatenate cat hstack vstack", "`concat([a, b], axis = 0)`"),
    ("expand_dims insert_axis", "`unsqueeze(x, 0)` or `x[None]`"),
    ("ones ones_like", "`full([n], 1.0)`"), ("zeros_like", "`zeros::<f32>([n])`"),
    ("sum_axis", "`sum(x, axis = 0)`"), ("mean_axis", "`mean(x, axis = 0)`"),
    ("mapv apply", "`map(f, x)`"), ("take select gather", "`x[indices]`"), ("slice", "`x[a:b]`"),
    ("norm", "`sqrt(sum(x * x))`"), ("sign signum", "`(x > 0) as i32 - (x < 0) as i32`"),
    ("not logical_not", "`!x`"), ("logical_and", "`a && b`"), ("logical_or", "`a || b`"),
    ("clone copy view to_owned", "the operand alone, which is only borrowed"),
    ("item to_vec", "it after the macro call, on the result"),
];

pub fn function(name: &str, arguments: usize) -> Option<Function> {
    let rows = || FUNCTIONS.iter().filter(|(ours, _)| *ours == name).map(|&(_, function)| function);
    rows()
        .find(|function| matches!(function, Operator(_, arity) if *arity == arguments))
        .or(rows().next_back())
}

/// The message for a name that is not in the table.
pub fn unknown(name: &str) -> String {
    if let Some((_, advice)) =
        FOREIGN.iter().find(|(names, _)| names.split(' ').any(|foreign| foreign == name))
    {
        return format!("there is no function `{name}`; write {advice}");
    }
    let plain = name.to_lowercase().replace("arc", "a");
    let words =
        FUNCTIONS.iter().map(|&(word, _)| word).filter(|word| word.len() > 2 && !word.starts_with('.'));
    match words.map(|word| (distance(&plain, word), word)).min() {
        Some((edits, word)) if edits <= name.len().div_ceil(3).min(2) => {
            format!("there is no function `{name}`; did you mean `{word}`?")
        }
        _ => format!(
            "there is no function `{name}`; write Rust code in braces, or apply it to each element with `map`"
        ),
    }
}

/// The fewest insertions, deletions and replacements that turn one word into the other.
fn distance(from: &str, to: &str) -> usize {
    let mut row: Vec<_> = (0..=to.len()).collect();
    for ours in from.bytes() {
        let mut diagonal = row[0];
        row[0] += 1;
        for (at, theirs) in to.bytes().enumerate() {
            let best = (diagonal + usize::from(ours != theirs)).min(row[at].min(row[at + 1]) + 1);
            diagonal = std::mem::replace(&mut row[at + 1], best);
        }
    }
    row[to.len()]
}
