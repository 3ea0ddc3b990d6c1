//! The library's errors as the exceptions that NumPy raises for the same mistakes.

use std::error::Error as _;

use pyo3::exceptions::{PyIndexError, PyMemoryError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use tensor_expr::{Error, ErrorKind};

pub fn raised(error: Error) -> PyErr {
    if let Some(of_stage) = error.source().and_then(|cause| cause.downcast_ref::<PyErr>()) {
        return Python::attach(|py| of_stage.clone_ref(py));
    }
    match error.kind() {
        ErrorKind::Index => PyIndexError::new_err(error.to_string()),
        ErrorKind::Type => PyTypeError::new_err(error.to_string()),
        ErrorKind::TooLarge => PyMemoryError::new_err(error.to_string()),
        _ => PyValueError::new_err(error.to_string()),
    }
}
