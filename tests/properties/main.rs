//! Seeded property tests against a naive reference, on random shapes and strides.
//!
//! The sizes run from empty to past the guard, the tiles and the thread threshold. On Unix each
//! operand and target touches a guard page, so a stray access is a crash.
//!
//! `TENSOR_EXPR_SEED=7` picks other cases, and `TENSOR_EXPR_ROUNDS=10` runs ten times as many.

mod support;

mod accuracy;
mod assignment;
mod batches;
mod contractions;
mod elementwise;
mod float_programs;
mod fused_reductions;
mod gather;
mod hard_data;
mod iterators;
mod joins;
mod library;
mod products;
mod reductions;
mod scatter;
mod short_rows;
mod special_paths;
mod threads;
mod tiers;
