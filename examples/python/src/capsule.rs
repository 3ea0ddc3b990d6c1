//! Python's side of DLPack: a managed tensor travels in a capsule, which its consumer renames to take it.

use std::ffi::CStr;
use std::ptr::NonNull;

use pyo3::exceptions::PyTypeError;
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict};
use tensor_expr::dlpack::{self, DLManagedTensorVersioned, Import};
use tensor_expr::{Element, Error, Shape, Tensor, View, ViewMut};

use crate::errors::raised;

/// The names of a capsule before and after its tensor is taken.
type Names = [&'static CStr; 2];
const VERSIONED: Names = [c"dltensor_versioned", c"used_dltensor_versioned"];
const LEGACY: Names = [c"dltensor", c"used_dltensor"];

/// An argument of a kernel: any object that has `__dlpack__`.
///
/// As with every NumPy extension, nothing may change the array while the kernel runs, from another thread or from a
/// callback. An array that a kernel writes must not overlap its other arguments.
pub struct Array(Import);

impl Array {
    pub fn view<T: Element, S: Shape>(&self) -> PyResult<View<'_, T, S>> {
        self.0.view().map_err(self.refusal::<T>())
    }

    pub fn view_mut<T: Element, S: Shape>(&mut self) -> PyResult<ViewMut<'_, T, S>> {
        let refusal = self.refusal::<T>();
        self.0.view_mut().map_err(refusal)
    }

    fn refusal<T: Element>(&self) -> fn(Error) -> PyErr {
        if self.0.holds::<T>() { raised } else { |error| PyTypeError::new_err(error.to_string()) }
    }
}

impl FromPyObject<'_, '_> for Array {
    type Error = PyErr;

    fn extract(array: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let py = array.py();
        let capsule =
            match array.call_method("__dlpack__", (), Some(&[("max_version", (1, 0))].into_py_dict(py)?)) {
                // A producer from before DLPack 1.0 does not know that keyword.
                Err(error) if error.is_instance_of::<PyTypeError>(py) => array.call_method0("__dlpack__"),
                other => other,
            }
            .map_err(|cause| PyTypeError::new_err(format!("expected an array of numbers ({cause})")))?;
        if let Some(managed) = take(&capsule, VERSIONED) {
            // SAFETY: the capsule's name vouches for its contents, which are now ours. For other writers, see
            // above.
            unsafe { Import::from_raw(managed) }.map(Self).map_err(raised)
        } else if let Some(managed) = take(&capsule, LEGACY) {
            // SAFETY: as above.
            Ok(Self(unsafe { Import::from_legacy(managed) }))
        } else {
            Err(PyTypeError::new_err("`__dlpack__` did not return an unused DLPack capsule"))
        }
    }
}

fn take<Managed>(capsule: &Bound<'_, PyAny>, [fresh, used]: Names) -> Option<NonNull<Managed>> {
    // SAFETY: the check accepts any object, and the calls after it cannot fail. Both names are static.
    unsafe {
        if ffi::PyCapsule_IsValid(capsule.as_ptr(), fresh.as_ptr()) == 0 {
            return None;
        }
        ffi::PyCapsule_SetName(capsule.as_ptr(), used.as_ptr());
        NonNull::new(ffi::PyCapsule_GetPointer(capsule.as_ptr(), used.as_ptr()).cast())
    }
}

/// Makes a NumPy array of an export.
///
/// # Safety
/// `managed` is a fresh export, and its elements stay valid for as long as the array exists.
pub unsafe fn array_of(
    py: Python<'_>,
    managed: NonNull<DLManagedTensorVersioned>,
) -> PyResult<Bound<'_, PyAny>> {
    // SAFETY: the name is static, and the call returns a new reference or null.
    let capsule = unsafe {
        let capsule =
            ffi::PyCapsule_New(managed.as_ptr().cast(), VERSIONED[0].as_ptr(), Some(delete_unless_taken));
        Bound::from_owned_ptr_or_err(py, capsule)
    }?;
    py.import("numpy")?.call_method1("from_dlpack", (Producer(capsule.unbind()),))
}

/// Gives a tensor to NumPy, which frees it with the array.
pub fn to_numpy<T: Element, S: Shape>(py: Python<'_>, tensor: Tensor<T, S>) -> PyResult<Bound<'_, PyAny>> {
    // SAFETY: the export owns its elements.
    unsafe { array_of(py, dlpack::export(tensor)) }
}

unsafe extern "C" fn delete_unless_taken(capsule: *mut ffi::PyObject) {
    // SAFETY: a capsule that still has its first name owns the export that `array_of` put in it.
    unsafe {
        if ffi::PyCapsule_IsValid(capsule, VERSIONED[0].as_ptr()) != 0 {
            let managed = NonNull::new_unchecked(ffi::PyCapsule_GetPointer(capsule, VERSIONED[0].as_ptr()));
            drop(Import::from_raw(managed.cast()));
        }
    }
}

/// Offers one capsule to `numpy.from_dlpack`.
#[pyclass(frozen)]
struct Producer(Py<PyAny>);

#[pymethods]
impl Producer {
    #[pyo3(signature = (**_options))]
    fn __dlpack__(&self, py: Python<'_>, _options: Option<&Bound<'_, PyDict>>) -> Py<PyAny> {
        self.0.clone_ref(py)
    }

    /// The CPU, and its only number.
    fn __dlpack_device__(&self) -> (i32, i32) {
        (1, 0)
    }
}
