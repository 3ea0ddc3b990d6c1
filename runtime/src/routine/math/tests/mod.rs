//! Checks every function on every tier that the CPU has: `quick` always, `sweep` on request.

mod function;
mod long;
mod quick;
mod reference;
mod samples;
mod sweep;
mod tested;
mod worst;
