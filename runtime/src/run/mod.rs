//! Runs statements.
//!
//! An operation on small values in memory passes its [`guard`] and runs its nest at once. Any other is *adapted* to
//! that same nest: it becomes a [`deferred`] value, which its consumer computes tile by tile, with each operand
//! brought into the form that the nest expects.
//!
//! | Modules | Job |
//! |---|---|
//! | [`context`], [`value`], [`threads`], [`scratch`], [`tape`] | What the rest works with |
//! | [`inputs`], [`guard`], [`outline`] | The direct way into a nest, and the checks of the other way |
//! | [`work`], [`deferred`], [`tiling`], [`streams`], [`compute`], [`seams`], [`fold`], [`contraction`], [`store`], [`produce`], [`scatter`], [`table`], [`elements`] | Deferred values: one type, a file for each job |
//! | [`map`], [`view`], [`cursor`], [`pick`], [`mask`], [`generated`], [`join`], [`lanes`], [`reduce`], [`bag`], [`compound`], [`axis`], [`quantile`], [`ordered`], [`bins`], [`product`], [`einsum`], `fourier`, `linalg` | The language's operations |
//! | [`write`](mod@write), [`update`], [`batch`] | Assignment, and statements on batches |

pub mod axis;
mod bag;
pub mod batch;
pub mod bins;
pub mod compound;
mod compute;
pub mod context;
mod contraction;
pub mod cursor;
pub mod deferred;
pub mod einsum;
pub mod elements;
mod fold;
#[cfg(feature = "fft")]
pub mod fourier;
pub mod generated;
pub mod guard;
pub mod inputs;
pub mod join;
pub mod lanes;
#[cfg(feature = "linalg")]
pub mod linalg;
pub mod map;
pub mod mask;
pub mod ordered;
pub mod outline;
pub mod pick;
mod produce;
pub mod product;
pub mod quantile;
pub mod reduce;
mod scatter;
mod scratch;
mod seams;
mod store;
mod streams;
mod table;
mod tape;
#[cfg(test)]
mod tests;
pub mod threads;
mod tiling;
pub mod update;
pub mod value;
pub mod view;
pub mod work;
pub mod write;

pub use context::{Context, Cx};
pub use value::Value;

/// Tells the tests which way a statement has gone.
#[inline(always)]
fn took(_way: &'static str) {
    #[cfg(test)]
    tests::note(_way);
}
