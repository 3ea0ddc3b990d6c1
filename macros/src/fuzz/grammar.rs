//! Random programs that follow the grammar. Their types are arbitrary, since the macro does not see them.

use super::Random;

/// In a form, `E` is an expression, `S` a subscript, `O` an operand, `N` an integer and `A` an axis.
#[rustfmt::skip]
const EXPRESSIONS: &[&str] = &[
    "E + E", "E - E", "E * E", "E / E", "E % E", "E @ E", "E & E", "E | E", "E ^ E", "E && E", "E || E", "E >> E",
    "(E == E)", "(E < E)", "(E) ** E", "(E) ** N", "(E) ** 0.5", "(E) * *2", "- E", "! E", "~ E", "(E as u8)",
    "O[S]", "(E)[S, S]", "(E)[S][..., S]", "(E).T", "(E).mT", "permute(E, [1, 0])", "permute(E, \"hw\")", "at(E, E, E)",
    "[E, N]", "[N, 0.5]", "[]", "where(E, E, E)", "(E).clamp(E, E)", "max(E, E)", "idiv(E, N)", "fpow(E, N)",
    "exp(E)", "atan2(E, E)", "saturate::<u8>(E)", "map(|v| v, E)", "map(f, E, E)", "(E).map(move |v: u8| -> u8 { v })",
    "sum(E)", "(E).mean(axis = A, keepdims = true)", "var(E, dim = [0, 1], ddof = E)", "argmax(E, axis = \"h\")",
    "cumsum(E)", "softmax(E, axis = A)", "argsort(E, descending = true)", "nonzero(E)", "shape(E)",
    "reshape(E, [E, N])", "broadcast_to(E, [N])", "full([E], E)", "zeros::<f32>([N, E])", "arange(E)",
    "linspace::<f64>(E, E, N)", "unsqueeze(E, A)", "squeeze(E, axis = A)", "concat([E, E], axis = A)", "stack([E])",
    "roll(E, E)", "pad(E, [N, E], mode = \"constant\", value = E)", "windows(E, N, step = E)",
    "gelu(E)", "logsumexp(E, axis = A)", "nanmin(E)", "quantile(E, E)", "is_close(E, E, atol = E)", "triu(E, k = E)",
    "flip(E)", "diff(E, axis = A)", "diagonal(E)", "cross(E, E)", "tile(E, E)", "take_along_axis(E, E)", "interp(E, E, E)",
    "histogram(E, N, [E, E])", "random_normal::<f32>(E, [Fixed::<K>])", "einsum(\"ij,kj\", E, E)", "einsum(\"...ii,j,\", E, E, E)",
    "(extern(f, E) -> f32[E, N])", "(extern(|out| ()) -> u8[])",
];

#[rustfmt::skip]
const SUBSCRIPTS: &[&str] = &[
    "E", "N", ":", "E:", ":E", "E:E:E", "N:N", "::N", "(E)..(E)", "1..=4", "..(E)", "..", "None", "[N, N]", "clamped(E)",
];

#[rustfmt::skip]
const STATEMENTS: &[&str] = &[
    "let a = E", "let b = E", "let a = E", "let mut m = E", "let (a, mut m) = (E, E)", "let _ = E", "x = E", "m += E",
    "let (a, b) = extern(f, E) -> (f32[N], u8[E])", "x[S] = E", "m[S][S] %= E", "at(t.0, E, dropped(E)) <<= E", "{ g() }.T *= E",
    "(x[S], m) = (E, E)", "(m, x) = topk(E, N)", "l[i].w[S] -= E",
];

const RESULTS: &[&str] =
    &["", "E", "E", "E", "(E, E)", "(m, a, m)", "&x[S]", "(&mut x[S].T, E)", "&reshape(x, [E])"];
const OPERANDS: &str = "x x x a a b m t.0 t.0.1 self.w l[i].g (k::PI) {g()} {g();h} r#type";
const INTEGERS: &str = "0 1 2 3 4 -1 -2 7u8 255 4097 9223372036854775807 -9223372036854775808
    170141183460469231731687303715884105726 -170141183460469231731687303715884105726";
const OTHER_LITERALS: &str = "0.5 .5 1.e-5 1e300 2f64 -0.0 true b'a' 0xff";

pub fn program(random: &mut Random) -> String {
    let mut form = String::from(random.pick(&["", "", "", "#![serial] "]));
    for _ in 0..random.below(4) {
        form = form + random.pick(STATEMENTS) + "; ";
    }
    form += random.pick(RESULTS);
    let depth = 1 + random.below(3);
    fill(random, &form, depth)
}

/// Fills the holes in a form, with expressions that nest at most `depth` deep.
fn fill(random: &mut Random, form: &str, depth: usize) -> String {
    let mut text = String::new();
    for piece in form.split_inclusive(|letter: char| !letter.is_alphanumeric()) {
        let word = piece.trim_end_matches(|letter: char| !letter.is_alphanumeric());
        text += &hole(random, word, depth).map_or(word.into(), |filled| format!(" {filled} "));
        text += &piece[word.len()..];
    }
    text
}

fn hole(random: &mut Random, word: &str, depth: usize) -> Option<String> {
    let words = match word {
        "E" if depth > 0 && random.below(4) > 0 => {
            let form = random.pick(EXPRESSIONS);
            return Some(fill(random, form, depth - 1));
        }
        "S" => {
            let form = random.pick(SUBSCRIPTS);
            return Some(fill(random, form, depth));
        }
        "E" => random.pick(&[OPERANDS, OPERANDS, OPERANDS, INTEGERS, OTHER_LITERALS]),
        "O" => OPERANDS,
        "N" => INTEGERS,
        "A" => "0 1 -1 5 -6",
        _ => return None,
    };
    Some(random.word(words).into())
}
