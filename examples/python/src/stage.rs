//! A Python function as an extern stage.
//!
//! The function gets NumPy arrays over the stage's own memory, which may be freed once the stage returns.
//! NumPy cannot take an array back, so a function that keeps one ends the process before it could read
//! freed memory. An exception keeps them too, through its frames, so only its class and its text leave the stage.

use pyo3::exceptions::{PyIndexError, PyKeyboardInterrupt, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyWeakrefMethods, PyWeakrefReference};
use tensor_expr::{View, ViewMut, dlpack, shape};

use crate::capsule::array_of;

pub type Matrix = shape![_, _];

/// The stage that calls `function(x, out)`, and holds the GIL meanwhile.
pub fn python_stage(
    function: &Py<PyAny>,
) -> impl FnMut(View<'_, f32, Matrix>, ViewMut<'_, f32, Matrix>) -> PyResult<()> {
    move |x, out| {
        Python::attach(|py| {
            let mut loans = Loans(Vec::new());
            let call = || {
                // SAFETY: `loans` is dropped before the views' borrows end, and checks that the arrays are gone.
                let x = loans.watch(unsafe { array_of(py, dlpack::export_read_only(x)) }?)?;
                // SAFETY: as above.
                let out = loans.watch(unsafe { array_of(py, dlpack::export(out)) }?)?;
                function.call1(py, (x, out)).map(drop)
            };
            call().map_err(|error| without_frames(py, &error))
        })
    }
}

/// Any other class may need more than a text to be made, and becomes a `ValueError`.
fn without_frames(py: Python<'_>, error: &PyErr) -> PyErr {
    let kept =
        [py.get_type::<PyIndexError>(), py.get_type::<PyTypeError>(), py.get_type::<PyKeyboardInterrupt>()];
    let class = kept.into_iter().find(|class| error.is_instance(py, class));
    let traceback = error.traceback(py).and_then(|traceback| traceback.format().ok()).unwrap_or_default();
    PyErr::from_type(class.unwrap_or(py.get_type::<PyValueError>()), format!("{traceback}{error}"))
}

/// Arrays that must be gone when this is dropped. A view of an array keeps that array alive.
struct Loans<'py>(Vec<Bound<'py, PyWeakrefReference>>);

impl<'py> Loans<'py> {
    fn watch(&mut self, array: Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        self.0.push(PyWeakrefReference::new(&array)?);
        Ok(array)
    }
}

impl Drop for Loans<'_> {
    fn drop(&mut self) {
        for loan in self.0.iter().filter(|loan| loan.upgrade().is_some()) {
            // It may only be part of a cycle. If collecting fails, the check below still holds.
            _ = loan.py().import("gc").and_then(|gc| gc.call_method0("collect"));
            if loan.upgrade().is_some() {
                eprintln!("fatal: an extern stage kept one of its arrays; keep a copy instead");
                std::process::abort();
            }
        }
    }
}
