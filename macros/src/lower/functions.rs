//! The one table of operators and of the functions that are not composed of others.
//! A name with `#` is for the bodies of those.

use self::Function::*;
use self::StageKind::*;
use super::graph::Fold;

/// How a name is lowered. The strings name items of the runtime.
#[derive(Clone, Copy, PartialEq)]
pub enum Function {
    /// A fused operator, and its number of arguments.
    Operator(&'static str, usize),
    Comparison(&'static str),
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
    /// A selector, or a word that only a subscript takes.
    Selection,
    Library(StageKind),
}

/// A function that becomes a stage of the library.
#[derive(Clone, Copy, PartialEq)]
pub enum StageKind {
    Reduce(&'static str, Fold),
    Running {
        multiplies: bool,
    },
    Softmax,
    Sort {
        positions: bool,
    },
    Leading,
    Unique,
    TakeAlong,
    Searchsorted,
    Isin,
    Interp,
    Bincount,
    Histogram,
    Nonzero,
    Matmul,
    Einsum,
    Reshape,
    BroadcastTo,
    Full,
    Zeros,
    Join {
        stacks: bool,
    },
    Roll,
    Pad,
    Repeat {
        tiles: bool,
    },
    Shape,
    Positions,
    Uniform,
    Arange,
    Linspace,
    Transform(&'static str),
    Linalg(&'static str),
    /// One of the results of that function.
    Factor(&'static str),
}

#[rustfmt::skip]
const FUNCTIONS: &[(&str, Function)] = &[
    ("+", Operator("Pos", 1)), ("+", Operator("Add", 2)),
    ("-", Operator("Neg", 1)), ("-", Operator("Sub", 2)),
    ("*", Operator("Mul", 2)), ("/", Operator("Div", 2)),
    ("%", Division("Rem")), ("idiv", Division("Idiv")),
    ("floor_div", Division("FloorDiv")), ("floor_mod", Division("FloorMod")),
    ("**", Power { on_integers: true }), ("pow", Power { on_integers: true }), ("fpow", Power { on_integers: false }),
    ("==", Comparison("Eq")), ("!=", Comparison("Ne")),
    ("<", Comparison("Lt")), ("<=", Comparison("Le")), (">", Comparison("Gt")), (">=", Comparison("Ge")),
    ("&", Operator("BitAnd", 2)), ("|", Operator("BitOr", 2)), ("^", Operator("BitXor", 2)),
    ("!", Operator("Not", 1)), ("~", Operator("Not", 1)), ("&&", Operator("And", 2)), ("||", Operator("Or", 2)),
    ("<<", Shift("Shl")), (">>", Shift("Shr")),
    ("abs", Operator("Abs", 1)), ("fabs", Operator("Fabs", 1)), ("clamp", Operator("Clamp", 3)),
    ("min", Operator("Min", 2)), ("max", Operator("Max", 2)),
    ("floor", Operator("Floor", 1)), ("ceil", Operator("Ceil", 1)),
    ("trunc", Operator("Trunc", 1)), ("round", Operator("Round", 1)),
    ("sqrt", Operator("Sqrt", 1)), ("mul_add", Operator("MulAdd", 3)),
    ("is_nan", Operator("IsNan", 1)), ("is_finite", Operator("IsFinite", 1)),
    ("is_inf", Operator("IsInf", 1)), ("sign", Operator("Sign", 1)), ("relu", Operator("Relu", 1)),
    ("round_even", Operator("RoundEven", 1)), ("copysign", Operator("Copysign", 2)),
    ("hypot", Operator("Hypot", 2)), ("lerp", Operator("Lerp", 3)),
    ("#floated", Operator("Floated", 1)), ("#nan_to_zero", Operator("NanToZero", 1)),
    ("#nan_to_least", Operator("NanToLeast", 1)), ("#nan_to_greatest", Operator("NanToGreatest", 1)),
    ("#nan_unless", Operator("NanUnless", 2)), ("#only_real", Operator("OnlyReal", 1)),
    ("complex", Operator("FromParts", 2)), ("conj", Operator("Conjugate", 1)),
    ("real", Operator("RealPart", 1)), ("imag", Operator("ImaginaryPart", 1)),
    ("where", Where), ("map", Map), ("as", Cast), ("saturate", Saturate),

    ("rsqrt", Math("Rsqrt", 1)), ("cbrt", Math("Cbrt", 1)),
    ("exp", Math("Exp", 1)), ("exp2", Math("Exp2", 1)), ("expm1", Math("Expm1", 1)),
    ("log", Math("Log", 1)), ("ln", Math("Log", 1)),
    ("log2", Math("Log2", 1)), ("log10", Math("Log10", 1)), ("log1p", Math("Log1p", 1)),
    ("sin", Math("Sin", 1)), ("cos", Math("Cos", 1)), ("tan", Math("Tan", 1)),
    ("asin", Math("Asin", 1)), ("acos", Math("Acos", 1)), ("atan", Math("Atan", 1)), ("atan2", Math("Atan2", 2)),
    ("sinh", Math("Sinh", 1)), ("cosh", Math("Cosh", 1)), ("tanh", Math("Tanh", 1)),
    ("asinh", Math("Asinh", 1)), ("acosh", Math("Acosh", 1)), ("atanh", Math("Atanh", 1)),
    ("erf", Math("Erf", 1)), ("erfc", Math("Erfc", 1)), ("sigmoid", Math("Sigmoid", 1)),

    (".T", Selection), (".mT", Selection), ("permute", Selection), ("at", Selection),
    ("clamped", Selection), ("wrapped", Selection), ("dropped", Selection), ("newaxis", Selection),
    ("unsqueeze", Selection), ("squeeze", Selection), ("windows", Selection), ("flip", Selection), ("diagonal", Selection),
    ("#lines", Selection), ("#without_first", Selection), ("#without_last", Selection),
    ("#vector", Selection), ("#triples", Selection), ("#agreeing", Selection),
];

#[rustfmt::skip]
const STAGES: &[(&str, StageKind)] = &[
    ("min", Reduce("Min", Fold::Extreme)), ("max", Reduce("Max", Fold::Extreme)),
    ("sum", Reduce("Sum", Fold::Total)), ("prod", Reduce("Prod", Fold::Total)), ("mean", Reduce("Mean", Fold::Mean)),
    ("var", Reduce("Var", Fold::Spread)), ("std", Reduce("Std", Fold::Spread)),
    ("argmin", Reduce("Argmin", Fold::Position)), ("argmax", Reduce("Argmax", Fold::Position)),
    ("any", Reduce("Any", Fold::Logical)), ("all", Reduce("All", Fold::Logical)),
    ("quantile", Reduce("Quantile", Fold::Quantile)), ("#peak", Reduce("Peak", Fold::Extreme)),
    ("cumsum", Running { multiplies: false }), ("cumprod", Running { multiplies: true }), ("softmax", Softmax),
    ("@", Matmul), ("matmul", Matmul), ("einsum", Einsum),
    ("sort", Sort { positions: false }), ("argsort", Sort { positions: true }), ("#leading", Leading), ("unique", Unique),
    ("nonzero", Nonzero), ("take_along_axis", TakeAlong), ("searchsorted", Searchsorted), ("isin", Isin),
    ("interp", Interp), ("bincount", Bincount), ("histogram", Histogram),

    ("reshape", Reshape), ("broadcast_to", BroadcastTo), ("full", Full), ("zeros", Zeros),
    ("concat", Join { stacks: false }), ("stack", Join { stacks: true }), ("roll", Roll), ("pad", Pad),
    ("repeat", Repeat { tiles: false }), ("tile", Repeat { tiles: true }),
    ("shape", Shape), ("arange", Arange), ("linspace", Linspace), ("#positions", Positions), ("#uniform", Uniform),

    ("fft", Transform("Fft")), ("ifft", Transform("Ifft")), ("rfft", Transform("Rfft")), ("irfft", Transform("Irfft")),
    ("solve", Linalg("Solve")), ("inv", Linalg("Inv")), ("det", Linalg("Det")),
    ("cholesky", Linalg("Cholesky")), ("lstsq", Linalg("Lstsq")),
    ("#qr", Linalg("Qr")), ("#eigh", Linalg("Eigh")), ("#svd", Linalg("Svd")),
    ("#of_qr", Factor("Qr")), ("#of_eigh", Factor("Eigh")), ("#of_svd", Factor("Svd")),
];

/// The features of the library, whether each is on, and the functions that need it.
const FEATURES: &[(&str, bool, &[&str])] = &[
    ("complex", cfg!(feature = "complex"), &["complex", "conj", "real", "imag", "angle"]),
    ("fft", cfg!(feature = "fft"), &["fft", "ifft", "rfft", "irfft"]),
    ("linalg", cfg!(feature = "linalg"), &["solve", "inv", "det", "cholesky", "lstsq", "qr", "eigh", "svd"]),
];

/// The feature that a function needs, if that is off.
pub fn missing_feature(name: &str) -> Option<&'static str> {
    FEATURES.iter().find(|(_, is_on, names)| !is_on && names.contains(&name)).map(|&(feature, ..)| feature)
}

fn rows() -> impl Iterator<Item = (&'static str, Function)> {
    FUNCTIONS.iter().copied().chain(STAGES.iter().map(|&(name, kind)| (name, Library(kind))))
}

/// Of the rows with this name, an operator whose number of arguments fits, and else the last.
pub fn function(name: &str, arguments: usize) -> Option<Function> {
    let named = || rows().filter(|&(ours, _)| ours == name).map(|(_, function)| function);
    named().find(|function| matches!(function, Operator(_, arity) if *arity == arguments)).or(named().last())
}

/// The names in the table that are words, and long enough to be told from a slip.
pub fn names() -> impl Iterator<Item = &'static str> {
    rows().map(|(name, _)| name).filter(|name| name.len() > 2 && !name.starts_with(['.', '#']))
}
