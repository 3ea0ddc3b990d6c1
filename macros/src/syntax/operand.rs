//! Operands: variables, paths, `{ escapes }`, and their fields and Rust indices.

use proc_macro2::{Delimiter, Group, Ident, Literal, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote_spanned};
use syn::ext::IdentExt;
use syn::parse::ParseStream;
use syn::{Error, Lit, Result, Token, token};

use super::Scope;
use super::habits::rust_call;
use super::rust::{generic_arguments, rust_text};
use super::symbol::peek;
use super::tree::{Code, Expr, Kind, Name};
use super::variables::runs_code;

/// A Rust expression, which stays a place if it is one.
#[derive(Clone)]
pub struct Operand {
    /// A variable, a path or an escape.
    pub head: TokenStream,
    pub is_escape: bool,
    /// The head, if that is one name.
    pub variable: Option<Name>,
    /// Each is a field, or a group of brackets.
    pub members: Vec<TokenTree>,
    /// The variables that an escape, the brackets and the extent of `Fixed` take from around them, and those that a function's
    /// arguments bring into a path.
    pub free: Vec<Name>,
}

impl Operand {
    pub fn of_path(head: TokenStream, variable: Option<Name>) -> Self {
        Self { head, is_escape: false, variable, members: Vec::new(), free: Vec::new() }
    }

    pub fn tokens(&self) -> TokenStream {
        followed(self.head.clone(), &self.members)
    }

    /// The text of its head and of each member. It is empty for an escape, which is like no other operand.
    pub fn spelling(&self) -> Vec<String> {
        /// It keeps what printing would lose: the spaces in a literal, and groups that have no delimiters.
        fn spelt(token: &TokenTree) -> String {
            let TokenTree::Group(group) = token else { return token.to_string() };
            let inner: Vec<_> = group.stream().into_iter().map(|token| spelt(&token)).collect();
            match (group.delimiter(), &inner[..]) {
                (Delimiter::None, [only]) => only.clone(),
                (delimiter, _) => format!("[{delimiter:?} {}]", inner.join(" ")),
            }
        }
        let head = self.head.to_string().replace(' ', "");
        [head].into_iter().chain(self.members.iter().map(spelt)).filter(|_| !self.is_escape).collect()
    }

    /// For each pair of brackets, the number of members up to and with it.
    pub fn indices(&self) -> impl Iterator<Item = usize> {
        (1..)
            .zip(&self.members)
            .filter(|(_, member)| matches!(member, TokenTree::Group(_)))
            .map(|(count, _)| count)
    }

    /// Whether the two start with one variable, and mean one variable by any name that both have in their brackets.
    pub fn has_names_of(&self, other: &Self) -> bool {
        let agrees =
            |ours: &Name| other.free.iter().all(|theirs| ours == theirs || ours.spelling != theirs.spelling);
        self.variable == other.variable && self.free.iter().all(agrees)
    }

    /// Whether the two are one place after that many members.
    pub fn starts_like(&self, other: &Self, count: usize) -> bool {
        let [ours, theirs] = [self, other].map(Self::spelling);
        self.has_names_of(other) && ours.len() > count && ours.get(..=count) == theirs.get(..=count)
    }

    /// Whether evaluating it may do more than name a place.
    pub fn runs_code(&self) -> bool {
        self.is_escape || runs_code(&self.head) || self.has_index_that_runs()
    }

    /// The same for its Rust indices alone.
    pub fn has_index_that_runs(&self) -> bool {
        self.members
            .iter()
            .any(|member| matches!(member, TokenTree::Group(index) if runs_code(&index.stream())))
    }

    /// The `N` of `Fixed::<N>`.
    pub fn fixed_extent(&self) -> Option<TokenStream> {
        let tokens: Vec<_> = self.head.clone().into_iter().collect();
        let is_fixed =
            matches!(&self.spelling()[..], [path] if path.starts_with("Fixed::<") && path.ends_with('>'));
        is_fixed.then(|| tokens[4..tokens.len() - 1].iter().cloned().collect())
    }
}

/// A place, and then some members.
pub fn followed(mut place: TokenStream, members: &[TokenTree]) -> TokenStream {
    for member in members {
        let dot = (!matches!(member, TokenTree::Group(_))).then(|| Token![.](member.span()));
        place.extend(quote_spanned!(member.span()=> #dot #member));
    }
    place
}

pub fn path(input: ParseStream<'_>, scope: Scope) -> Result<Expr> {
    let (span, mut tokens) = (input.span(), input.parse::<Option<Token![::]>>()?.into_token_stream());
    let (mut variable, is_qualified) = (None, peek(input, "<"));
    if is_qualified {
        tokens.extend(generic_arguments(input)?);
    } else {
        let first = input.call(Ident::parse_any)?;
        variable = tokens.is_empty().then(|| Name::of(&first));
        first.to_tokens(&mut tokens);
    }
    let first = tokens.to_string();
    while peek(input, "::") {
        let rest = input.fork();
        let colons = rest.parse::<Token![::]>()?;
        if scope.in_subscript && !is_qualified {
            let Some((second, _)) =
                rest.cursor().ident().filter(|_| rest.cursor().group(Delimiter::None).is_none())
            else {
                break;
            };
            let message = format!(
                "`{first}::{second}` reads like a path; write `{first}: :{second}` for a slice, or `({first}::{second})` for a path"
            );
            return Err(Error::new(colons.spans[0], message));
        }
        input.parse::<Token![::]>()?.to_tokens(&mut tokens);
        tokens.extend(if peek(input, "<") {
            generic_arguments(input)?
        } else {
            input.call(Ident::parse_any)?.into_token_stream()
        });
        variable = None;
    }
    let text = tokens.to_string().replace(' ', "");
    let path = Operand::of_path(tokens, variable);
    let free = path.fixed_extent().map_or(Vec::new(), |extent| Code::of(extent).free);
    Expr::new(Kind::Operand(Operand { free, ..path }), span, text)
}

/// Refuses a path that is called, as a Rust function or macro would be.
pub fn refuse_call(input: ParseStream<'_>, path: &Expr) -> Result<()> {
    if input.peek(token::Paren) || peek(input, "!") && !peek(input, "!=") {
        return Err(path.error(rust_call(&path.text, peek(input, "!"))));
    }
    Ok(())
}

pub fn escape(input: ParseStream<'_>) -> Result<Expr> {
    let span = input.span();
    let TokenTree::Group(braces) = input.parse()? else { return Err(Error::new(span, "expected `{`")) };
    let code = braces.stream();
    if code.is_empty() {
        return Err(Error::new(span, "expected a Rust expression in these braces"));
    }
    // A block would move `{ samples[0] }`, where parentheses leave it in place.
    let mut tokens = Group::new(
        if has_statements(&code) { Delimiter::Brace } else { Delimiter::Parenthesis },
        code.clone(),
    );
    tokens.set_span(Span::mixed_site().located_at(span));
    let Code { tokens, free } = Code::of(tokens.into_token_stream());
    let operand = Operand { is_escape: true, free, ..Operand::of_path(tokens, None) };
    Expr::new(Kind::Operand(operand), span, format!("{{ {} }}", rust_text(&code)))
}

fn has_statements(code: &TokenStream) -> bool {
    code.clone().into_iter().any(|token| match token {
        TokenTree::Punct(punct) => [';', '#'].contains(&punct.as_char()),
        TokenTree::Ident(word) => {
            ["for", "while", "loop", "if", "match", "fn", "struct", "impl"].iter().any(|start| word == start)
        }
        _ => false,
    })
}

/// Adds the field that comes next to an operand.
pub fn field(input: ParseStream<'_>, receiver: Expr) -> Result<Expr> {
    let span = input.span();
    let fields: Vec<TokenTree> = if input.peek(Lit) {
        // The lexer reads the `0.1` of `t.0.1` as one number.
        let number = input.parse::<Lit>()?.into_token_stream().to_string();
        let index = |digits: &str| {
            let mut index =
                Literal::usize_unsuffixed(digits.parse().map_err(|_| Error::new(span, "expected a field"))?);
            index.set_span(span);
            Ok(index.into())
        };
        number.split('.').map(index).collect::<Result<_>>()?
    } else {
        vec![
            input
                .parse::<Ident>()
                .map_err(|_| Error::new(span, "expected a field, a method, `T` or `mT`"))?
                .into(),
        ]
    };
    let (Kind::Operand(mut operand), mut text) = (receiver.kind, receiver.text) else {
        return Err(Error::new(span, "a computed value has no fields; a method needs `()`"));
    };
    for field in fields {
        text += &format!(".{field}");
        operand.members.push(field);
    }
    Expr::new(Kind::Operand(operand), receiver.span, text)
}

/// Adds the brackets that come next to an operand, as Rust's own indexing.
pub fn index(input: ParseStream<'_>, receiver: Expr) -> Result<Expr> {
    let (Kind::Operand(mut operand), TokenTree::Group(brackets)) = (receiver.kind, input.parse()?) else {
        return Err(Error::new(receiver.span, "a computed value has no fields"));
    };
    let text = format!("{}[{}]", receiver.text, rust_text(&brackets.stream()));
    operand.free.extend(Code::of(brackets.stream()).free);
    operand.members.push(brackets.into());
    Expr::new(Kind::Operand(operand), receiver.span, text)
}

/// Takes brackets that may be Rust's, which a slice or a list of subscripts cannot.
pub fn skip_index(input: ParseStream<'_>) -> bool {
    let Some((inside, ..)) = input.cursor().group(Delimiter::Bracket) else { return false };
    let outermost = inside
        .token_stream()
        .into_iter()
        .map(|token| if let TokenTree::Punct(punct) = token { punct.as_char() } else { ' ' });
    !outermost.collect::<String>().replace("::", "").contains([':', ','])
        && input.parse::<TokenTree>().is_ok()
}
