//! Checks, times and reports the contestants of each benchmark.
//!
//! A benchmark is a list of [`Group`]s of [`Row`]s, handed to [`run`]. A row draws its inputs from a
//! [`Bench`] and enters `tensor_expr!` and its rivals in a [`Contest`]. All of them read the same inputs and
//! write the same output, so alignment, page size and cache contents favour none.

mod answer;
mod bench;
mod clock;
mod contest;
mod cores;
mod driver;
pub mod hand;
mod options;
mod report;
mod row;
mod timing;

pub use answer::{Answer, Value};
pub use bench::{Bench, Matrix, Vector};
pub use contest::{Contest, Outcome};
pub use cores::Cores;
pub use driver::run;
pub use row::{Group, Row};
