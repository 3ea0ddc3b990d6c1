//! Exports, read back by our own import and by the `dlpark` crate's names for the fields.

use std::ptr::NonNull;

use dlpark::ffi::DLDataTypeCode;
use tensor_expr::dlpack::{self, DLManagedTensorVersioned, Import};
use tensor_expr::{AnyElement, Tensor, shape, tensor, tensor_expr};

/// Imports an export, and tells its strides and whether it has data.
///
/// # Safety
/// The export is fresh, and its elements outlive the import.
unsafe fn take(raw: NonNull<DLManagedTensorVersioned>) -> (Import, Vec<i64>, bool) {
    // SAFETY: the caller's promise. An export's strides are never null.
    unsafe {
        let tensor = raw.as_ref().dl_tensor;
        let strides = std::slice::from_raw_parts(tensor.strides, tensor.ndim as usize).to_vec();
        (Import::from_raw(raw).unwrap(), strides, !tensor.data.is_null())
    }
}

#[test]
fn each_element_type_has_its_code() {
    fn check<T: AnyElement>(value: T, code: DLDataTypeCode, bits: u8) {
        let raw = dlpack::export(Tensor::scalar(value));
        // SAFETY: the export is fresh, and owns its element.
        let (dtype, (import, ..)) = unsafe { (raw.as_ref().dl_tensor.dtype, take(raw)) };
        assert_eq!((dtype.code, dtype.bits, dtype.lanes), (code, bits, 1), "{value:?}");
        assert_eq!(import.view::<T, ()>().unwrap()[[]], value);
    }
    check(true, DLDataTypeCode::BOOL, 8);
    check(1_u8, DLDataTypeCode::UINT, 8);
    check(2_usize, DLDataTypeCode::UINT, usize::BITS as u8);
    check(-3_i16, DLDataTypeCode::INT, 16);
    check(4.0_f32, DLDataTypeCode::FLOAT, 32);
    check(5.0_f64, DLDataTypeCode::FLOAT, 64);
    #[cfg(feature = "half")]
    {
        check(half::f16::PI, DLDataTypeCode::FLOAT, 16);
        check(half::bf16::PI, DLDataTypeCode::BFLOAT, 16);
    }
    #[cfg(feature = "complex")]
    {
        check(num_complex::Complex32::new(1.0, -2.0), DLDataTypeCode::COMPLEX, 64);
        check(num_complex::Complex64::new(3.0, -4.0), DLDataTypeCode::COMPLEX, 128);
    }
}

#[test]
fn a_tensor_keeps_its_allocation_and_has_row_major_strides() {
    let x = Tensor::full([20, 1, 3], 1_i32);
    let address = x.as_slice().as_ptr();
    // SAFETY: the export is fresh, and owns its elements.
    let (mut import, strides, _) = unsafe { take(dlpack::export(x)) };
    assert_eq!(strides, [3, 3, 1]);
    assert_eq!(import.view_mut::<i32, shape![_, 1, 3]>().unwrap().as_slice().unwrap().as_ptr(), address);
}

#[test]
fn a_mutable_view_is_written_through() {
    let mut x = tensor![[1, 2, 3], [4, 5, 6_i32]];
    // SAFETY: the export is fresh, and `x` is not used until the import is gone.
    let (mut import, strides, _) = unsafe { take(dlpack::export(tensor_expr!(&mut x[::-1, ::2]))) };
    let mut corners = import.view_mut::<i32, shape![2, 2]>().unwrap();
    tensor_expr!(corners[0] = 0);
    drop(import);
    assert_eq!((strides, x), (vec![-3, 2], tensor![[1, 2, 3], [0, 5, 0]]));
}

#[test]
fn a_shared_view_is_flagged_read_only() {
    let x = tensor![1, 2_i32];
    // SAFETY: the export is fresh, and `x` outlives the import.
    let (mut import, ..) = unsafe { take(dlpack::export_read_only(x.view())) };
    assert!(import.is_read_only());
    assert_eq!(import.view::<i32, shape![_]>().unwrap(), x);
    assert_eq!(
        import.view_mut::<i32, shape![_]>().unwrap_err().to_string(),
        "the DLPack tensor is read-only"
    );
}

#[test]
fn an_empty_tensor_has_null_data() {
    // SAFETY: the export is fresh, and has no elements.
    let (mut import, _, has_data) = unsafe { take(dlpack::export(Tensor::<bool, _>::zeros([2, 0]))) };
    assert!(!has_data);
    assert_eq!(import.view_mut::<bool, shape![_, _]>().unwrap().shape(), [2, 0]);
}

#[test]
fn an_exported_copy_is_aligned_and_contiguous() {
    let x = Tensor::from_fn([3, 70], |[i, j]| (100 * i + j) as i16);
    let turned = tensor_expr!(&x[::-1, 1:]);
    let (raw, legacy) = (dlpack::export_copy(&turned).unwrap(), dlpack::export_legacy_copy(&turned).unwrap());
    // SAFETY: both exports are fresh, and own their elements.
    let (tensors, (import, strides, _), legacy) = unsafe {
        ([raw.as_ref().dl_tensor, legacy.as_ref().dl_tensor], take(raw), Import::from_legacy(legacy))
    };
    assert_eq!(tensors.map(|tensor| (tensor.data.addr() % 256, tensor.byte_offset)), [(0, 0); 2]);
    assert_eq!((strides, import.is_copy()), (vec![69, 1], true));
    for import in [import, legacy] {
        assert_eq!(import.view::<i16, shape![_, _]>().unwrap().to_vec(), turned.to_vec());
    }
}
