//! Token streams that need not follow the grammar.

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};

use super::{Random, tokens};

const VOCABULARY: &str = r#"
    x x a m np None newaxis let mut as extern move if for not and lambda self crate _ r#fn é 'a T mT f32 axis dim
    sum max map where at permute reshape concat pad squeeze zeros arange dropped clamped serial keepdims true
    + - * ** / % @ & && | || ^ ! ~ < > << <= == != = += **= <<= -> => , , , ; ; : : :: ::< . . .. ..= ... # $ ?
    0 1 2 1. 0.1 1e999 1u8 1f32 1x 0.1.2 0x7f 0b1f32 2147483648 170141183460469231731687303715884105727
    340282366920938463463374607431768211456 "" "F" "é" "edge" 'c' b"b" c"c" () [] {}
"#;

/// `Delimiter::None` is how `macro_rules!` passes a fragment.
const DELIMITERS: [Delimiter; 4] =
    [Delimiter::Parenthesis, Delimiter::Bracket, Delimiter::Brace, Delimiter::None];

fn grouped(random: &mut Random, inside: TokenStream) -> TokenStream {
    TokenTree::from(Group::new(random.pick(&DELIMITERS), inside)).into()
}

/// A few tokens, in groups at most `depth` deep.
pub fn soup(random: &mut Random, depth: usize) -> TokenStream {
    let piece = |random: &mut Random| {
        if depth == 0 || random.below(4) > 0 {
            return tokens(random.word(VOCABULARY));
        }
        let inside = soup(random, depth - 1);
        grouped(random, inside)
    };
    (0..random.below(6)).map(|_| piece(random)).collect()
}

/// Makes one change, at any depth.
pub fn mutate(random: &mut Random, stream: TokenStream) -> TokenStream {
    let trees: Vec<_> = stream.into_iter().collect();
    let start = random.below(trees.len() + 1);
    let end = trees.len().min(start + 1 + random.below(2) * random.below(4));
    let old: TokenStream = trees[start..end].iter().cloned().collect();
    let new = match (random.below(12), &trees[start..end]) {
        (6.., [TokenTree::Group(group)]) => {
            TokenTree::from(Group::new(group.delimiter(), mutate(random, group.stream()))).into()
        }
        (0, [TokenTree::Group(group)]) => group.stream(),
        (0 | 1 | 6, _) => TokenStream::new(),
        (2, _) => [old.clone(), old].into_iter().collect(),
        (3, changed) => changed.iter().rev().cloned().collect(),
        (4 | 7, _) => grouped(random, old),
        (5 | 8, _) => [tokens(random.word(VOCABULARY)), old].into_iter().collect(),
        _ => tokens(random.word(VOCABULARY)),
    };
    trees[..start].iter().cloned().chain(new).chain(trees[end..].iter().cloned()).collect()
}

/// Whether it has a construct whose tokens the macro passes on unread: an escape, a function or a type.
pub fn may_hold_rust(stream: &TokenStream) -> bool {
    let text = stream.to_string();
    ["{", "map", "extern", "as ", "::"].iter().any(|start| text.contains(start))
}
