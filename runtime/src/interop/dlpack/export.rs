//! Gives tensors and views to a consumer.

use std::mem::MaybeUninit;
use std::ptr::NonNull;

use dlpark::DlpackFlags;
use dlpark::ffi::{
    DLManagedTensor, DLManagedTensorVersioned, DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION, DLPackVersion,
    DLTensor,
};

use super::describe::Arrays;
use crate::error::{Error, Result};
use crate::run::elements::copy_memory;
use crate::strided::Memory;
use crate::tensor::{Sample, SampleMut, Storage};

/// The alignment that DLPack asks of `data`.
const ALIGNMENT: usize = 256;

/// Gives a [`Tensor`](crate::Tensor) or [`ViewMut`](crate::ViewMut) to a consumer, which may write it.
///
/// The consumer must call the deleter, once and from any thread, or the export leaks. A tensor lives until
/// then. The elements of a view may be used only for as long as the view could have used them.
///
/// The elements stay where they are, so they are aligned only for their type, and a stride may be negative. For a
/// consumer that needs more, use [`export_copy`].
#[must_use = "the export leaks unless its deleter is called"]
pub fn export(tensor: impl SampleMut + Send) -> NonNull<DLManagedTensorVersioned> {
    versioned(tensor, |tensor| tensor.raw_mut().memory(), DlpackFlags::empty())
}

/// As [`export`], with the read-only flag set, so that it also takes a [`View`](crate::View).
#[must_use = "the export leaks unless its deleter is called"]
pub fn export_read_only(tensor: impl Sample + Send) -> NonNull<DLManagedTensorVersioned> {
    versioned(tensor, |tensor| tensor.raw().memory(), DlpackFlags::READ_ONLY)
}

/// As [`export`], in the struct from before DLPack 1.0. That has no read-only flag.
#[must_use = "the export leaks unless its deleter is called"]
pub fn export_legacy<X: SampleMut + Send>(tensor: X) -> NonNull<DLManagedTensor> {
    legacy(tensor, |tensor| tensor.raw_mut().memory())
}

/// Gives a consumer a copy that any can take: contiguous, aligned to 256 bytes, with no byte offset, and flagged as
/// a copy. Memory that cannot be had is a `TooLarge` error. The consumer must call the deleter, as for [`export`].
pub fn export_copy(tensor: &impl Sample) -> Result<NonNull<DLManagedTensorVersioned>, Error> {
    Ok(versioned(aligned_copy(tensor)?, |copy| copy.1, DlpackFlags::IS_COPIED))
}

/// As [`export_copy`], in the struct from before DLPack 1.0.
pub fn export_legacy_copy(tensor: &impl Sample) -> Result<NonNull<DLManagedTensor>, Error> {
    Ok(legacy(aligned_copy(tensor)?, |copy| copy.1))
}

/// The storage, and the elements in it.
fn aligned_copy(tensor: &impl Sample) -> Result<(Storage, Memory)> {
    let from = tensor.raw().memory();
    let element = from.dtype.layout().align_to(ALIGNMENT).expect("it is a power of two");
    let mut storage = Storage::on_heap(from.extents.count(), element, false)?;
    let to = Memory::dense(storage.as_mut_ptr(), from.dtype, from.extents);
    // SAFETY: the tensor is borrowed, and the storage is new and has room for its elements.
    unsafe { copy_memory(&from, &to)? };
    Ok((storage, to))
}

fn legacy<X>(owner: X, memory: fn(&mut X) -> Memory) -> NonNull<DLManagedTensor> {
    leak(owner, memory, |dl_tensor| DLManagedTensor {
        dl_tensor,
        manager_ctx: std::ptr::null_mut(),
        deleter: Some(delete::<_, X>),
    })
}

fn versioned<X>(
    owner: X,
    memory: fn(&mut X) -> Memory,
    flags: DlpackFlags,
) -> NonNull<DLManagedTensorVersioned> {
    leak(owner, memory, |dl_tensor| DLManagedTensorVersioned {
        version: DLPackVersion { major: DLPACK_MAJOR_VERSION, minor: DLPACK_MINOR_VERSION },
        manager_ctx: std::ptr::null_mut(),
        deleter: Some(delete::<_, X>),
        flags,
        dl_tensor,
    })
}

/// All that an export keeps alive. The consumer's pointer to the first field is one to the whole.
#[repr(C)]
struct Exported<Managed, X> {
    managed: MaybeUninit<Managed>,
    arrays: Arrays,
    owner: X,
}

fn leak<Managed, X>(
    owner: X,
    memory: fn(&mut X) -> Memory,
    managed: impl FnOnce(DLTensor) -> Managed,
) -> NonNull<Managed> {
    // A small tensor holds its elements inline, so it is described only where it will stay.
    let exported = Exported { managed: MaybeUninit::uninit(), arrays: Arrays::default(), owner };
    let mut exported = NonNull::from(Box::leak(Box::new(exported)));
    // SAFETY: the allocation is new, and nothing else points to it.
    let Exported { managed: place, arrays, owner } = unsafe { exported.as_mut() };
    place.write(managed(arrays.describe(&memory(owner))));
    exported.cast()
}

/// # Safety
/// `managed` came from [`leak`] with these types, and is not used again.
unsafe extern "C" fn delete<Managed, X>(managed: *mut Managed) {
    // SAFETY: the caller's promise.
    drop(unsafe { Box::from_raw(managed.cast::<Exported<Managed, X>>()) });
}
