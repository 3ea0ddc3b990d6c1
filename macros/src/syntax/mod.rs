//! From tokens to a tree. This phase knows the grammar, but no function and no name.

mod call;
mod function;
mod habits;
mod names;
mod number;
mod operand;
mod operator;
mod primary;
mod rust;
mod skim;
mod statement;
mod subscript;
mod symbol;
mod tree;
mod variables;

pub use function::{Declaration, declaration, function};
pub use names::Callee;
pub use operand::{Operand, followed};
pub use rust::{const_argument, rust_expression};
pub use skim::{Mention, skim};
pub use statement::program;
pub use tree::{
    Assignment, Binding, Call, Code, Expr, Extern, Function, Invoke, Item, Kind, Name, Program, Statement,
};
pub use variables::runs_code;

use syn::parse::ParseStream;
use syn::{Error, Result, Token};

/// The most axes that a tensor can have.
pub const MAX_RANK: usize = 6;
/// The words that add an axis in a subscript.
pub const NEW_AXIS: [&str; 2] = ["None", "newaxis"];

/// Whether a word names a primitive element type.
pub fn is_primitive(word: &str) -> bool {
    "bool u8 u16 u32 u64 usize i8 i16 i32 i64 isize f16 bf16 f32 f64".split(' ').any(|name| name == word)
}
/// The most levels of brackets, prefix operators and powers. It bounds the parser's recursion.
const MAX_NESTING: usize = 64;

/// Where in a program the parser is.
#[derive(Clone, Copy, Default)]
struct Scope {
    nesting: usize,
    /// Directly inside a subscript that is no range, where `::` is two colons.
    in_subscript: bool,
}

impl Scope {
    fn deeper(self, input: ParseStream<'_>) -> Result<Self> {
        if self.nesting == MAX_NESTING {
            let message =
                format!("this is nested more than {MAX_NESTING} levels deep; name a part with `let`");
            return Err(Error::new(input.span(), message));
        }
        Ok(Self { nesting: self.nesting + 1, ..self })
    }

    fn bracketed(self, input: ParseStream<'_>) -> Result<Self> {
        Ok(Self { in_subscript: false, ..self.deeper(input)? })
    }
}

/// Parses all of `input` as items between commas. Also tells whether a comma follows the last.
fn separated<T>(
    input: ParseStream<'_>,
    mut item: impl FnMut(ParseStream<'_>) -> Result<T>,
) -> Result<(Vec<T>, bool)> {
    let mut items = Vec::new();
    while !input.is_empty() {
        items.push(item(input)?);
        if input.is_empty() {
            return Ok((items, false));
        }
        if input.parse::<Option<Token![,]>>()?.is_none() {
            return Err(habits::unexpected(input, "`,`"));
        }
    }
    Ok((items, true))
}
