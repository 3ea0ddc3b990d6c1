use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::parse::Parser;

use super::{block, item};
use crate::host::PRETENDS;

fn tokens(text: &str) -> TokenStream {
    text.parse().expect(text)
}

/// What a block mentions, with `let` before each name that it declares.
fn listed(block: TokenStream) -> String {
    let block: syn::Block = syn::parse2(block).unwrap();
    let Some(syn::Stmt::Expr(syn::Expr::If(unreached), _)) = block.stmts.last() else { panic!("no `if`") };
    let mentions = unreached.then_branch.stmts.iter().map(|statement| {
        let text = statement.to_token_stream().to_string().replace(' ', "");
        text.replace("let_=&", "").replace("=TensorExprValue", "").replace("let", "let ").replace(';', "")
    });
    mentions.collect::<Vec<_>>().join(", ")
}

#[test]
fn every_operand_is_mentioned_and_nothing_else() {
    for (program, want) in [
        ("a * a + k", "a, a, k"),
        ("sum(a.T, axis = 0, keepdims = true).exp() as f32", "a"),
        ("#![float = f64] where(a == b, zeros::<u8>([n, Fixed::<3>]), c)", "a, b, n, c"),
        ("a[i::2, ::k, None, newaxis, ..., m::N..j].mT", "a, i, k, m::N, j"),
        ("self.layers[i].w @ t.0.1 + [m::K, <T as B>::MAX]", "self.layers[i].w, t.0.1, m::K, <TasB>::MAX"),
        ("# ! [serial] a * 1.e-5 + 2. E3 + .5", "a"),
        ("a <<= b >> c < d; a > e", "a, b, c, d, a, e"),
        ("out[i] += out[j]; out = b", "out, i, out, j, out, b"),
        ("let a = a + 1; let (mut p, _) = topk(a, k); p", "a, let a, a, k, let p, p"),
        ("map(|v, w| v * k, a, b) | { c.len() } | d", "a, b, d"),
        ("extern(f, a) -> (f32[n], T[m, 3])", "f, a, n, m"),
        ("m::f!(a, f64, T, half::f16, LIMIT, N + 1)", "a, LIMIT, N"),
        ("f! { its own reply } (a)", "a"),
    ] {
        assert_eq!(listed(block(Vec::new(), tokens(program), false)), want, "{program}");
    }
}

#[test]
fn a_half_typed_program_keeps_its_operands() {
    for (program, want) in [
        ("a +", "a"),
        ("a.", "a"),
        ("a + layer.", "a, layer"),
        ("sum(a, ax)", "a, ax"),
        ("a[1:, , i] b", "a, i, b"),
        ("unknown(a, axis = )", "a"),
        ("let d = a; d * (d + ) as", "a, let d, d, d"),
        ("map(|v| v as f32 * k, a) + { n } *", "k, a, n"),
        ("if a { b } else", "a, b"),
        ("let", ""),
    ] {
        assert_eq!(listed(block(Vec::new(), tokens(program), true)), want, "{program}");
    }
}

#[test]
fn a_definition_declares_its_parameters() {
    let definition = "fn f(x, layer, T, n) { let y = x as T * layer.w[n].gain; full([Fixed::<n>], y) + }";
    let item = item(&crate::syntax::declaration.parse2(tokens(definition)).unwrap());
    assert_eq!(
        listed(syn::parse2::<syn::ItemConst>(item).unwrap().expr.into_token_stream()),
        "let x, let layer, let T, let n, x, T, layer, n, let y, n, y"
    );
}

/// The first expansion of a program, which must be an expression.
fn expanded(program: &str, in_editor: bool) -> String {
    PRETENDS.set(in_editor);
    let expansion = crate::expand(tokens(&format!("runtime panic {program}")), None);
    syn::parse2::<syn::Expr>(expansion).unwrap().into_token_stream().to_string()
}

#[test]
fn only_an_editor_is_given_mentions() {
    for (program, count) in [("a + b", 1), ("a * a", 2), ("f!(a)", 1), ("a +", 1), ("sum(a, ax)", 1)] {
        let (compiled, edited) = (expanded(program, false), expanded(program, true));
        assert!(!compiled.contains("let _ = &"), "{compiled}");
        assert!(edited.contains(&compiled), "{edited}");
        assert_eq!(edited.matches("let _ = & a ;").count(), count, "{edited}");
    }
}

#[test]
fn an_editor_reads_parted_stars_as_a_power() {
    assert!(expanded("a * *b", false).contains("compile_error"));
    assert!(!expanded("a * *b", true).contains("compile_error"));
}

#[test]
fn no_generic_argument_is_a_block() {
    for program in
        ["sum(a, axis = -1) ** 2", "stack([a[0], b[-1]], axis = -1)", "squeeze(a[::-1], axis = 0) + 1"]
    {
        let text = expanded(program, false);
        assert!(text.contains("evaluate") && !text.contains("< {"), "{text}");
    }
}
