//! `.npy`, `.npz` and safetensors files. The exchange with Python needs NumPy, `ml_dtypes` and `safetensors`:
//!
//! ```sh
//! cargo test --features npy,safetensors --test files -- --include-ignored
//! ```

#[path = "../counting/mod.rs"]
mod counting;
mod support;

mod damage;
mod exchange;
mod readme;
mod round_trips;
mod saving;
mod tutorial;
