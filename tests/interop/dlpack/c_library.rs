//! Compiles `library.c`, and trades tensors with it. It needs `cc` and the DLPack header.

use std::ffi::c_int;
use std::path::Path;
use std::process::Command;
use std::ptr::NonNull;
use std::sync::LazyLock;

use libloading::Library;
use tensor_expr::dlpack::{self, CFunction, DLManagedTensor, DLTensor, Import};
use tensor_expr::{ErrorKind, Tensor, shape, tensor, tensor_expr, try_tensor_expr};

static LIBRARY: LazyLock<Library> = LazyLock::new(|| {
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/interop/dlpack/library.c");
    // A test runner may start a process for each test.
    let built = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("dlpack-{}.so", std::process::id()));
    let status =
        Command::new("cc").args(["-shared", "-fPIC", "-Wall", "-Werror", source, "-o"]).arg(&built).status();
    assert!(status.is_ok_and(|status| status.success()), "this test needs `cc` and Debian's libdlpack-dev");
    // SAFETY: the library runs nothing when it is loaded.
    let library = unsafe { Library::new(&built) }.unwrap();
    std::fs::remove_file(built).unwrap();
    library
});

/// # Safety
/// `Pointer` is the function's type.
unsafe fn function<Pointer: Copy>(name: &str) -> Pointer {
    // SAFETY: the caller's promise. The library is never unloaded.
    *unsafe { LIBRARY.get(name.as_bytes()) }.unwrap()
}

fn scale_and_shift() -> CFunction<unsafe extern "C" fn(*const DLTensor, f32, i64, *mut DLTensor) -> c_int> {
    // SAFETY: this is its type. It checks its tensors, and writes only the last.
    unsafe { CFunction::new(function("scale_and_shift")) }
}

#[test]
fn a_c_function_is_a_stage() {
    let (kernel, a) = (scale_and_shift(), Tensor::from_fn([30, 20], |[i, j]| (20 * i + j) as f32));
    let got = tensor_expr!(extern(|x, out| kernel.call((x, 0.5, 3, out)), a.T * 4) -> f32[20, 30] - 1);
    assert_eq!(got, tensor_expr!(a.T * 2 + 2));
}

#[test]
fn a_status_becomes_an_error() {
    let (kernel, mut a) = (scale_and_shift(), tensor![[1.0_f32, 2.0]]);
    let error = try_tensor_expr!(a = extern(|x, out| kernel.call((x, 1.0, 1, out)), a as f64) -> f32[1, 2])
        .unwrap_err();
    assert_eq!((error.kind(), a.to_vec()), (ErrorKind::Extern, vec![1.0, 2.0]));
    assert!(error.to_string().contains("the C function returned -1"), "{error}");
}

#[test]
fn a_direct_call_passes_any_strides() {
    // SAFETY: this is its type, and it checks its tensor.
    let clear = unsafe { CFunction::<unsafe extern "C" fn(*mut DLTensor)>::new(function("clear_diagonal")) };
    let mut a = tensor![[1.0_f32, 2.0], [3.0, 4.0]];
    clear.call((tensor_expr!(&mut a[::-1]),)).unwrap();
    assert_eq!(a, tensor![[1.0, 0.0], [0.0, 4.0]]);
}

#[test]
fn c_consumes_an_export() {
    let mut a = tensor![[1.0_f32, 2.0], [3.0, 4.0]];
    // SAFETY: this is its type. Each export is a float matrix, and is used up at once.
    unsafe {
        let consume: unsafe extern "C" fn(NonNull<DLManagedTensor>) -> f32 = function("consume");
        assert_eq!(consume(dlpack::export_legacy(tensor_expr!(&mut a[:, ::-1]))), 3.0);
        assert_eq!(consume(dlpack::export_legacy(a)), 4.0);
    }
}

#[test]
fn c_produces_an_import() {
    let mut releases = 0;
    // SAFETY: this is its type. The tensor is new, and `releases` outlives it.
    let mut import = unsafe {
        let produce: unsafe extern "C" fn(*mut c_int) -> NonNull<DLManagedTensor> = function("produce");
        Import::from_legacy(produce(&raw mut releases))
    };
    assert_eq!(import.view::<i16, shape![_, 3]>().unwrap(), tensor![[1, 2, 3], [4, 5, 6]]);
    assert_eq!(import.view_mut::<i16, shape![_, 3]>().unwrap_err().kind(), ErrorKind::Extern);
    drop(import);
    assert_eq!(releases, 1);
}
