//! Calls a C function with `DLTensor` pointers and plain scalars.

use std::ffi::c_int;

use dlpark::ffi::DLTensor;

use super::describe::Arrays;
use crate::element::AnyElement;
use crate::error::{Error, Result, ensure};
use crate::shape::Shape;
use crate::tensor::{Sample, SampleMut, View, ViewMut};

/// A C function that safe code may call, as an extern stage does.
///
/// It has one to eight parameters, and returns nothing or an `int` that is 0 on success.
///
/// | Parameter | Argument |
/// |---|---|
/// | `*const DLTensor` | a [`View`] |
/// | `*mut DLTensor` | a [`ViewMut`] |
/// | an integer, `f32`, `f64` or `bool` | a value of that type |
///
/// ```
/// use tensor_expr::dlpack::{CFunction, DLTensor};
/// use tensor_expr::{tensor, tensor_expr};
///
/// # /*
/// unsafe extern "C" {
///     fn scale(x: *const DLTensor, factor: f32, out: *mut DLTensor) -> i32;
/// }
/// # */
/// # unsafe extern "C" fn scale(_: *const DLTensor, _: f32, _: *mut DLTensor) -> i32 { 0 }
/// // SAFETY: `scale` checks the types and shapes that it is given, and writes only `out`.
/// let scale = unsafe { CFunction::<unsafe extern "C" fn(_, _, _) -> _>::new(scale) };
///
/// let a = tensor![1.0_f32, 2.0, 3.0];
/// let y = tensor_expr!(extern(|x, out| scale.call((x, 0.5, out)), a + 1) -> f32[3]);
/// ```
#[derive(Clone, Copy, Debug)]
pub struct CFunction<Pointer>(Pointer);

impl<Pointer> CFunction<Pointer> {
    /// Wraps an `unsafe extern "C" fn` pointer.
    ///
    /// # Safety
    /// Every [`call`](Self::call) of this value and of its copies, on whatever thread, must be sound:
    /// - The function has this signature, and stays loaded.
    /// - It accepts the element types, shapes, strides and scalars that it is given, or checks them first.
    /// - It writes only the elements of its `*mut` tensors, a `bool` only as 0 or 1, and keeps no pointer.
    pub unsafe fn new(function: Pointer) -> Self {
        Self(function)
    }

    /// Calls the function with a tuple of arguments. A status other than 0 is an `Extern` error.
    pub fn call(&self, arguments: impl Arguments<Pointer>) -> Result<(), Error> {
        let status = arguments.pass_to(self);
        ensure!(status == 0, Extern, "the C function returned {status}");
        Ok(())
    }
}

/// Holds the description of one argument during the call.
#[derive(Default)]
pub struct Slot(Arrays, Option<DLTensor>);

#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed as `{Parameter}`",
    note = "a `View` goes to `*const DLTensor`, a `ViewMut` to `*mut DLTensor`, and a scalar to its own type"
)]
pub trait Argument<Parameter> {
    fn pass(self, slot: &mut Slot) -> Parameter;
}

impl<T: AnyElement, S: Shape> Argument<*const DLTensor> for View<'_, T, S> {
    fn pass(self, Slot(axes, tensor): &mut Slot) -> *const DLTensor {
        tensor.insert(axes.describe(&self.raw().memory()))
    }
}

impl<T: AnyElement, S: Shape> Argument<*mut DLTensor> for ViewMut<'_, T, S> {
    fn pass(mut self, Slot(axes, tensor): &mut Slot) -> *mut DLTensor {
        tensor.insert(axes.describe(&self.raw_mut().memory()))
    }
}

macro_rules! scalars {
    ($($t:ty)*) => {$(
        impl Argument<$t> for $t {
            fn pass(self, _: &mut Slot) -> Self {
                self
            }
        }
    )*};
}
scalars!(bool u8 u16 u32 u64 usize i8 i16 i32 i64 isize f32 f64);

#[diagnostic::on_unimplemented(message = "a C function must return nothing or an `int`, not `{Self}`")]
pub trait Status {
    fn code(self) -> c_int;
}

impl Status for () {
    fn code(self) -> c_int {
        0
    }
}

impl Status for c_int {
    fn code(self) -> c_int {
        self
    }
}

#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a tuple of arguments for `{Pointer}`",
    note = "the function must be a pointer: write `CFunction::<unsafe extern \"C\" fn(_, _) -> _>::new(f)`"
)]
pub trait Arguments<Pointer> {
    fn pass_to(self, function: &CFunction<Pointer>) -> c_int;
}

/// Implements [`Arguments`] for tuples of this length and each shorter one.
macro_rules! arities {
    () => {};
    ($Given:ident $Taken:ident $name:ident $(, $Givens:ident $Takens:ident $names:ident)*) => {
        arities!(@one $Given $Taken $name $(, $Givens $Takens $names)*);
        arities!($($Givens $Takens $names),*);
    };
    (@one $($Given:ident $Taken:ident $name:ident),*) => {
        impl<$($Given: Argument<$Taken>, $Taken,)* Out: Status> Arguments<unsafe extern "C" fn($($Taken),*) -> Out>
            for ($($Given,)*)
        {
            fn pass_to(self, function: &CFunction<unsafe extern "C" fn($($Taken),*) -> Out>) -> c_int {
                let ($($name,)*) = self;
                $(
                    let mut slot = Slot::default();
                    let $name = $name.pass(&mut slot);
                )*
                // SAFETY: the caller of `CFunction::new` has vouched for every call. The slots, and the
                // borrows of the views, outlast this one.
                unsafe { (function.0)($($name),*) }.code()
            }
        }
    };
}
arities!(A PA a, B PB b, C PC c, D PD d, E PE e, F PF f, G PG g, H PH h);
