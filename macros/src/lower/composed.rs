//! The functions that are written in the language itself. Each is pasted into its caller as a `tensor_fn!` is.

use proc_macro2::{Group, Span, TokenStream, TokenTree};
use syn::parse::Parser;
use syn::{Error, Result};

use crate::syntax::{self, Call, Expr, Function, Kind};

/// Each function as its misuse is shown, and its body.
///
/// An argument with a name may be left out. It then has the value that is shown, but for those that are `BY_CALLEE`.
/// `T` is the type in the turbofish. A name with two underscores is a row of the table that users cannot spell.
#[rustfmt::skip]
const COMPOSED: &[(&str, &str)] = &[
    ("softplus(x)", "relu(__floated(x)) + log1p(exp(-fabs(x)))"),
    ("logaddexp(a, b)", "let (a, b) = (__floated(a), __floated(b)); max(a, b) + log1p(exp(where(a == b, 0, -fabs(a - b))))"),
    ("silu(x)", "x * sigmoid(x)"),
    ("gelu(x)", "0.5 * x * erfc(x / -1.4142135623730951)"),
    ("gelu_tanh(x)", "let x = __floated(x); 0.5 * x * (1 + tanh(0.7978845608028654 * (x + 0.044715 * x ** 3)))"),
    // The cast makes integers work in `f64`. The difference is NaN if `b` is infinite.
    (
        "is_close(a, b, rtol = 1e-5, atol = 1e-8)",
        "(fabs(__floated(a) - __floated(b)) - (atol + rtol * fabs(b))) as ::core::primitive::f64 <= 0 || a == b",
    ),

    // The outer sum only drops the axes.
    (
        "logsumexp(x, axis = 0, keepdims = false)",
        "let x = __floated(x);
         let peak = __peak(x, axis = axis, keepdims = true);
         let shift = where(is_finite(peak), peak, 0);
         sum(log(sum(exp(x - shift), axis = axis, keepdims = true)) + shift, axis = axis, keepdims = keepdims)",
    ),
    (
        "log_softmax(x, axis = 0)",
        "let x = __floated(__lines(x, axis = axis));
         let shifted = x - __peak(x, axis = axis, keepdims = true);
         shifted - log(sum(exp(shifted), axis = axis, keepdims = true))",
    ),
    ("norm(x, axis = 0, keepdims = false)", "sqrt(sum(__floated(x) ** 2, axis = axis, keepdims = keepdims))"),
    ("median(x, axis = 0, keepdims = false)", "quantile(x, 0.5, axis = axis, keepdims = keepdims)"),
    ("nansum(x, axis = 0, keepdims = false)", "sum(__nan_to_zero(x), axis = axis, keepdims = keepdims)"),
    // The quotient of two means cannot overflow on the way, but has two more roundings unless nothing is skipped.
    (
        "nanmean(x, axis = 0, keepdims = false)",
        "let share = mean(x == x, axis = axis, keepdims = keepdims);
         let diluted = mean(__nan_to_zero(x), axis = axis, keepdims = keepdims);
         let count = sum(x == x, axis = axis, keepdims = keepdims);
         let plain = sum(__floated(__nan_to_zero(x)), axis = axis, keepdims = keepdims) / count;
         where(share < 1 && is_finite(plain), plain, diluted / share)",
    ),
    (
        "nanmin(x, axis = 0, keepdims = false)",
        "__nan_unless(min(__nan_to_greatest(x), axis = axis, keepdims = keepdims), any(x == x, axis = axis, keepdims = keepdims))",
    ),
    (
        "nanmax(x, axis = 0, keepdims = false)",
        "__nan_unless(max(__nan_to_least(x), axis = axis, keepdims = keepdims), any(x == x, axis = axis, keepdims = keepdims))",
    ),
    (
        "topk(x, k, axis = -1, largest = true)",
        "let positions = __leading(x, k, axis = axis, largest = largest); (+take_along_axis(x, positions, axis = axis), positions)",
    ),

    ("diff(x, axis = -1)", "__only_real(__without_first(x, axis = axis) - __without_last(x, axis = axis))"),
    ("triu(x, k = 0)", "where(__positions(x, -1) - __positions(x, -2)[:, None] >= k, x, false)"),
    ("tril(x, k = 0)", "where(__positions(x, -1) - __positions(x, -2)[:, None] <= k, x, false)"),
    ("trace(x)", "sum(__only_real(diagonal(x)), axis = -1)"),
    ("ones::<T>(extents)", "full(extents, 1 as T)"),
    // No square has a longer side, and narrow positions are compared sooner.
    ("eye::<T>(n)", "let at = (arange(n) as ::core::primitive::u32)[:]; (at[:, None] == at) as T"),
    ("outer(a, b)", "__only_real(__vector(a)[:, None] * __vector(b))"),
    (
        "cross(a, b)",
        "let (a, b) = (__triples(a), __triples(b));
         let (a0, a1, a2, b0, b1, b2) = (a[..., 0], a[..., 1], a[..., 2], b[..., 0], b[..., 1], b[..., 2]);
         stack([__only_real(a1 * b2 - a2 * b1), a2 * b0 - a0 * b2, a0 * b1 - a1 * b0], axis = -1)",
    ),
    ("random_uniform::<T>(seed, extents)", "__uniform::<T>(seed, 0, extents)"),
    // Box and Muller's transform, of two streams of its own.
    (
        "random_normal::<T>(seed, extents)",
        "sqrt(-2 * log(1 - __uniform::<T>(seed, 1, extents))) * cos(6.283185307179586 * __uniform::<T>(seed, 2, extents))",
    ),

    ("angle(x)", "atan2(imag(x), real(x))"),
    ("qr(a)", "let all = __qr(a); (__of_qr(all, a, 0), __of_qr(all, a, 1))"),
    ("eigh(a)", "let all = __eigh(a); (__of_eigh(all, a, 0), __of_eigh(all, a, 1))"),
    ("svd(a)", "let all = __svd(a); (__of_svd(all, a, 0), __of_svd(all, a, 1), __of_svd(all, a, 2))"),
];

/// These are left out of the calls in the body too.
pub const BY_CALLEE: [&str; 2] = ["axis = 0", "keepdims = false"];

fn name_of(usage: &str) -> &str {
    usage.split([':', '(']).next().unwrap_or(usage)
}

pub fn names() -> impl Iterator<Item = &'static str> {
    COMPOSED.iter().map(|(usage, _)| name_of(usage))
}

/// The row with this name.
pub fn row(name: &str) -> Option<(&'static str, &'static str)> {
    COMPOSED.iter().copied().find(|(usage, _)| name_of(usage) == name)
}

/// A row as the call that it shows, and as a function of the type, if it has one, and then of that call's arguments. All of
/// it is blamed on `site`, and is named by its text.
pub fn parse((usage, body): (&str, &str), site: &Expr) -> Result<(Call, Function)> {
    let parse = |text: &str| syntax::program.parse2(located(text.parse()?, site.span));
    let Some(Kind::Call(shown)) = parse(usage)?.result.map(|expr| expr.kind) else {
        return Err(Error::new(site.span, "a row starts with a call"));
    };
    let unnamed = shown
        .element
        .iter()
        .map(ToString::to_string)
        .chain(shown.arguments.iter().map(|name| name.text.clone()));
    let parameters: Vec<_> = unnamed.chain(shown.options.iter().map(|(name, _)| name.to_string())).collect();
    let text = format!("fn composed({}) {{ {body} }}", parameters.join(", "));
    let mut function = syntax::function.parse2(located(text.parse()?, site.span))?;
    function.body.each(&mut |expr| {
        if let Kind::Call(call) = &mut expr.kind {
            call.name = call.name.replace("__", "#");
        }
        if !matches!(expr.kind, Kind::Operand(_) | Kind::Literal(_)) {
            expr.text.clone_from(&site.text);
        }
    });
    let mut spellings = Vec::new();
    for name in function.names().0 {
        name.variable = spellings.iter().take_while(|&other| *other != name.spelling).count();
        spellings.push(name.spelling.clone());
    }
    Ok((shown, function))
}

fn located(tokens: TokenStream, span: Span) -> TokenStream {
    let locate = |mut token: TokenTree| {
        if let TokenTree::Group(group) = &token {
            token = Group::new(group.delimiter(), located(group.stream(), span)).into();
        }
        token.set_span(span);
        token
    };
    tokens.into_iter().map(locate).collect()
}
