//! Expands `shape![_, N, 3]` to a tuple type.

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::quote;
use syn::parse::ParseStream;
use syn::{Error, Result, Token};

use crate::syntax::{MAX_RANK, const_argument, rust_expression};

pub fn expand(input: ParseStream<'_>) -> Result<TokenStream> {
    let (runtime, _) = (input.parse::<TokenTree>()?, input.parse::<Token![;]>()?);
    let mut axes = Vec::new();
    while !input.is_empty() {
        if axes.len() == MAX_RANK {
            return Err(Error::new(input.span(), format!("a shape has at most {MAX_RANK} axes")));
        }
        axes.push(if input.parse::<Option<Token![_]>>()?.is_some() {
            quote!(#runtime::Dyn)
        } else {
            let size = const_argument(rust_expression(input)?, Span::call_site());
            quote!(#runtime::Fixed<#size>)
        });
        if !input.is_empty() {
            input.parse::<Token![,]>()?;
        }
    }
    Ok(quote!((#(#axes,)*)))
}
