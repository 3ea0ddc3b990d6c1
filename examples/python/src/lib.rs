//! A Python extension in which `tensor_expr!` and NumPy call each other, and no array is copied.
//!
//! `check.sh` builds it and runs `test_round_trip.py`, which shows each function in use.

mod capsule;
mod stage;

use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use tensor_expr::{Error, ErrorKind, try_tensor_expr};

use capsule::{from_python, to_numpy};
use stage::{Matrix, python_stage};

/// The softmax of each row of a float32 matrix.
#[pyfunction]
fn softmax<'py>(x: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    let (py, import) = (x.py(), from_python(x)?);
    let x = import.view::<f32, Matrix>().map_err(bad_argument)?;
    let y = try_tensor_expr!(softmax(x, axis = -1)).map_err(raised)?;
    to_numpy(py, y)
}

/// Clamps a float32 matrix in place.
#[pyfunction]
fn clamp(x: &Bound<'_, PyAny>, low: f32, high: f32) -> PyResult<()> {
    let mut import = from_python(x)?;
    let mut x = import.view_mut::<f32, Matrix>().map_err(bad_argument)?;
    try_tensor_expr!(x = clamp(x, low, high)).map_err(raised)
}

/// What `function(x, out)` writes to `out`, which has the shape of `x`.
#[pyfunction]
fn apply<'py>(function: &Bound<'py, PyAny>, x: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    let import = from_python(x)?;
    let x = import.view::<f32, Matrix>().map_err(bad_argument)?;
    let [rows, cols] = x.shape();
    let y = try_tensor_expr!(extern(python_stage(function), x) -> f32[rows, cols]).map_err(raised)?;
    to_numpy(function.py(), y)
}

/// `x + apply(function, x / 2)`, with the arithmetic on both sides of the stage in Rust.
#[pyfunction]
fn residual<'py>(function: &Bound<'py, PyAny>, x: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    let import = from_python(x)?;
    let x = import.view::<f32, Matrix>().map_err(bad_argument)?;
    let [rows, cols] = x.shape();
    let y = try_tensor_expr!(x + extern(python_stage(function), x / 2) -> f32[rows, cols]).map_err(raised)?;
    to_numpy(function.py(), y)
}

fn bad_argument(error: Error) -> PyErr {
    PyValueError::new_err(error.to_string())
}

fn raised(error: Error) -> PyErr {
    match error.kind() {
        ErrorKind::Extern => PyRuntimeError::new_err(error.to_string()),
        _ => bad_argument(error),
    }
}

#[pymodule]
mod tensor_expr_numpy {
    #[pymodule_export]
    use super::{apply, clamp, residual, softmax};
}
