//! Expansions in a demanding caller. This is compiled in edition 2024 here and in edition 2021 by `ui-tests`,
//! and `cargo clippy --all-targets` holds both to the lints below.

#![forbid(unsafe_code)]
#![deny(warnings, unused, future_incompatible, let_underscore, nonstandard_style, rust_2018_idioms)]
#![deny(rust_2024_compatibility, trivial_casts, trivial_numeric_casts, unused_qualifications, unused_results)]
#![deny(clippy::pedantic, clippy::nursery)]

mod functions;
mod lints;
mod macros;
mod shadowing;
