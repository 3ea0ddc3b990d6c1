//! The workloads that the library is judged on, beside hand loops and ndarray.
//!
//! Elements are `f32`, extents are run-time and results go into an existing buffer, unless a row says
//! otherwise. `rivals/workloads/` has the same rows in Python, and draws their inputs in the same order.

mod arithmetic;
mod arrays;
mod batch;
mod images;
mod math;
mod overhead;
mod program;
mod select;

use std::process::ExitCode;
use std::time::Duration;

use harness::Group;

fn main() -> ExitCode {
    let groups = [
        Group::new("core", arithmetic::rows().into_iter().chain(images::rows())),
        Group::new("math", math::rows()),
        Group::new("select", select::rows()),
        Group::new("batch", batch::rows()),
        Group::new("program", program::rows()),
        Group::new("call", overhead::call_rows()),
        #[cfg(feature = "ndarray")]
        Group::new("interop", overhead::interop_rows()).against("Tensor"),
    ];
    harness::run(Duration::from_millis(800), groups)
}
