//! A Python extension to start from. Its kernels take and give NumPy arrays with no copy, and run without the GIL.
//!
//! To add a kernel, copy `edges`, list it in the module below, and give it a line in `tensor_expr_numpy.pyi`. The other
//! files stay as they are.

mod capsule;
mod errors;
mod stage;

use pyo3::prelude::*;
use tensor_expr::{shape, try_tensor_expr};

use capsule::{Array, to_numpy};
use errors::raised;
use stage::{Matrix, python_stage};

/// The steepness of a float32 image after a blur. Each result depends on the pixels within 2 of it.
#[pyfunction]
fn edges(py: Python<'_>, image: Array) -> PyResult<Bound<'_, PyAny>> {
    let image = image.view::<f32, shape![_, _]>()?;
    let steepness = py.detach(|| {
        try_tensor_expr! {
            let x = image.pad([2, 2], axis = 0, mode = "edge").pad([2, 2], axis = 1, mode = "edge");
            let x = x[:-2] + 2 * x[1:-1] + x[2:];
            let x = (x[:, :-2] + 2 * x[:, 1:-1] + x[:, 2:]) / 16;
            sqrt((x[2:, 1:-1] - x[:-2, 1:-1]) ** 2 + (x[1:-1, 2:] - x[1:-1, :-2]) ** 2)
        }
    });
    to_numpy(py, steepness.map_err(raised)?)
}

/// The softmax of each row of a float32 matrix.
#[pyfunction]
fn softmax(py: Python<'_>, x: Array) -> PyResult<Bound<'_, PyAny>> {
    let x = x.view::<f32, Matrix>()?;
    to_numpy(py, py.detach(|| try_tensor_expr!(softmax(x, axis = -1))).map_err(raised)?)
}

/// The rows of a float32 matrix that a vector of int64 names.
#[pyfunction]
fn rows(py: Python<'_>, table: Array, ids: Array) -> PyResult<Bound<'_, PyAny>> {
    let (table, ids) = (table.view::<f32, Matrix>()?, ids.view::<i64, shape![_]>()?);
    to_numpy(py, py.detach(|| try_tensor_expr!(table[ids])).map_err(raised)?)
}

/// Clamps a float32 matrix in place.
#[pyfunction]
fn clamp(py: Python<'_>, mut x: Array, low: f32, high: f32) -> PyResult<()> {
    let mut x = x.view_mut::<f32, Matrix>()?;
    py.detach(|| try_tensor_expr!(x = clamp(x, low, high))).map_err(raised)
}

/// What `function(x, out)` writes to `out`, which has the shape of `x`.
#[pyfunction]
fn apply(py: Python<'_>, function: Py<PyAny>, x: Array) -> PyResult<Bound<'_, PyAny>> {
    let x = x.view::<f32, Matrix>()?;
    let [rows, cols] = x.shape();
    let y = py.detach(|| try_tensor_expr!(extern(python_stage(&function), x) -> f32[rows, cols]));
    to_numpy(py, y.map_err(raised)?)
}

/// `x + apply(function, x / 2)`, with the arithmetic on both sides of the stage in Rust.
#[pyfunction]
fn residual(py: Python<'_>, function: Py<PyAny>, x: Array) -> PyResult<Bound<'_, PyAny>> {
    let x = x.view::<f32, Matrix>()?;
    let [rows, cols] = x.shape();
    let y = py.detach(|| try_tensor_expr!(x + extern(python_stage(&function), x / 2) -> f32[rows, cols]));
    to_numpy(py, y.map_err(raised)?)
}

#[pymodule]
mod tensor_expr_numpy {
    #[pymodule_export]
    use super::{apply, clamp, edges, residual, rows, softmax};
}
