//! Numbers as types: writes the runtime's table of extents, and spells a number in its digits.

use std::fmt::Write;

use proc_macro2::TokenStream;

/// The largest extent on which `cargo check` does arithmetic.
const LARGEST: usize = 4096;
const BITS: usize = 7;
const BASE: usize = 1 << BITS;

/// The impls of `shape::table`. It is built as text, which is several times faster than 8000 quotations.
pub fn extent_table() -> TokenStream {
    let mut text = String::from("pub mod digits {");
    (0..BASE).for_each(|digit| _ = write!(text, "pub enum D{digit} {{}}"));
    text += "} use digits::*;";
    for digit in 0..BASE {
        let bit = |at: usize| if digit >> at & 1 == 1 { "Yes" } else { "No" };
        let bits = (0..BITS).rev().fold("Rest".to_owned(), |rest, at| format!("({}, {rest})", bit(at)));
        _ = write!(text, "impl Digit for D{digit} {{ type Then<Rest: Bits> = {bits}; }}");
        _ = write!(text, "impl<Rest> LowDigit for {bits} {{ type Digit = D{digit}; type Rest = Rest; }}");
    }
    text += "impl Tabled for One { type High = D0; type Low = D1; }";
    for size in 0..=LARGEST {
        let (high, low) = (size / BASE, size % BASE);
        let extent = if size == 1 { "One".to_owned() } else { format!("Fixed<{size}>") };
        _ = write!(text, "impl Tabled for Fixed<{size}> {{ type High = D{high}; type Low = D{low}; }}");
        _ = write!(text, "impl Join<D{high}> for D{low} {{ type Extent = {extent}; }}");
    }
    text.parse().unwrap_or_default()
}

/// The names of a number's two digits. All numbers past the table behave alike, so a large one is clamped.
pub fn digits(number: u128) -> [String; 2] {
    let number = number.min(2 * LARGEST as u128 - 1) as usize;
    [number / BASE, number % BASE].map(|digit| format!("D{digit}"))
}
