//! Takes a producer's tensor, and checks all of its description that can be checked.

use std::fmt;
use std::ptr::NonNull;

use dlpark::DlpackFlags;
use dlpark::ffi::{
    DLDataType, DLDataTypeCode, DLDeviceType, DLManagedTensor, DLManagedTensorVersioned,
    DLPACK_MAJOR_VERSION, DLTensor,
};

use super::describe::data_type;
use crate::element::{AnyElement, DType};
use crate::error::{Error, Result, ensure, error};
use crate::shape::Shape;
use crate::strided::{Extents, MAX_RANK, Memory};
use crate::tensor::{RawView, View, ViewMut};

/// A tensor that another library made. Dropping it calls the producer's deleter.
pub struct Import(Managed);

/// A struct that stays valid until its deleter is called. Once an [`Import`] is given out, its version is
/// known to be one whose fields can be read.
enum Managed {
    Versioned(NonNull<DLManagedTensorVersioned>),
    Legacy(NonNull<DLManagedTensor>),
}

impl Import {
    /// Takes over a tensor. An unknown major version is an `Extern` error, after the deleter has run.
    ///
    /// # Safety
    /// - `managed` follows the DLPack specification, and the caller gives up the right to delete it.
    /// - Until the import is dropped, the description stays unchanged, and the elements that it describes
    ///   are initialised and lie in one allocation.
    /// - While a view of the import exists, nothing else writes the elements. While a mutable one exists,
    ///   nothing else reads them either.
    pub unsafe fn from_raw(managed: NonNull<DLManagedTensorVersioned>) -> Result<Self, Error> {
        let import = Self(Managed::Versioned(managed));
        // SAFETY: every version starts with this field. No reference is made, since the rest may differ.
        let major = unsafe { (*managed.as_ptr()).version.major };
        ensure!(
            major == DLPACK_MAJOR_VERSION,
            Extern,
            "the tensor has DLPack version {major}, but only version {DLPACK_MAJOR_VERSION} is known"
        );
        Ok(import)
    }

    /// Takes over a tensor in the struct from before DLPack 1.0. That cannot say whether the elements may
    /// be written, so they are read-only, as in NumPy.
    ///
    /// # Safety
    /// As for [`Import::from_raw`].
    pub unsafe fn from_legacy(managed: NonNull<DLManagedTensor>) -> Self {
        Self(Managed::Legacy(managed))
    }

    /// Whether [`Import::view_mut`] is ruled out by the producer.
    pub fn is_read_only(&self) -> bool {
        self.description().1.contains(DlpackFlags::READ_ONLY)
    }

    /// Whether the producer has made a copy for this import, so that no write can reach its own tensor.
    pub fn is_copy(&self) -> bool {
        self.description().1.contains(DlpackFlags::IS_COPIED)
    }

    /// The extents. A rank above 6 or a negative extent is a `Shape` error.
    pub fn shape(&self) -> Result<Vec<usize>, Error> {
        Ok(self.extents()?.to_vec())
    }

    /// Whether the elements have the type `T`.
    pub fn holds<T: AnyElement>(&self) -> bool {
        self.description().0.dtype == data_type(T::DTYPE)
    }

    /// The type of the elements, as NumPy names it: `"float32"`, `"uint8"`, `"bool"` and so on.
    pub fn element_type(&self) -> String {
        name(self.description().0.dtype)
    }

    /// Borrows the elements, with any strides.
    ///
    /// A rank or extents other than `S` allows are a `Shape` error. An element type other than `T`, memory
    /// that is not the host's or not aligned for `T`, and a `bool` that is neither 0 nor 1 are `Extern`
    /// errors.
    pub fn view<T: AnyElement, S: Shape>(&self) -> Result<View<'_, T, S>, Error> {
        // SAFETY: `raw` is valid. Only a mutable view may write the elements, and `self` stays borrowed.
        Ok(unsafe { View::from_raw(self.raw()?) })
    }

    /// Borrows the producer's elements mutably. Beyond the errors of [`Import::view`], a read-only tensor or
    /// [a copy](Import::is_copy) is an `Extern` error, and strides that might reach an element twice are a
    /// `Shape` error.
    pub fn view_mut<T: AnyElement, S: Shape>(&mut self) -> Result<ViewMut<'_, T, S>, Error> {
        ensure!(
            !self.is_copy(),
            Extern,
            "the DLPack tensor is a copy, so its producer would see no write; `view_mut_or_copy` accepts that"
        );
        self.view_mut_or_copy()
    }

    /// As [`Import::view_mut`], for writes that the producer need not see.
    pub fn view_mut_or_copy<T: AnyElement, S: Shape>(&mut self) -> Result<ViewMut<'_, T, S>, Error> {
        ensure!(!self.is_read_only(), Extern, "the DLPack tensor is read-only");
        let raw = self.raw::<T, S>()?;
        raw.memory().check_disjoint()?;
        // SAFETY: `raw` is valid, its elements are distinct and writable, nothing else uses them meanwhile,
        // and `self` stays mutably borrowed.
        Ok(unsafe { ViewMut::from_raw(raw) })
    }

    /// The tensor and its flags. The legacy struct has none, and counts as read-only.
    fn description(&self) -> (&DLTensor, DlpackFlags) {
        // SAFETY: the invariant of `Managed`.
        unsafe {
            match self.0 {
                Managed::Versioned(managed) => (&managed.as_ref().dl_tensor, managed.as_ref().flags),
                Managed::Legacy(managed) => (&managed.as_ref().dl_tensor, DlpackFlags::READ_ONLY),
            }
        }
    }

    /// Its shape or its strides, unless that pointer is null.
    fn per_axis(&self, field: fn(&DLTensor) -> *mut i64) -> Result<Option<&[i64]>> {
        let (ndim, first) = (self.description().0.ndim, field(self.description().0));
        Ok(match usize::try_from(ndim) {
            Ok(0) => Some(&[]),
            Ok(rank @ ..=MAX_RANK) => {
                // SAFETY: an import follows the specification, so each is null or points to `ndim` values. They stay
                // unchanged while it is borrowed.
                (!first.is_null()).then(|| unsafe { std::slice::from_raw_parts(first, rank) })
            }
            _ => return Err(error!(Shape, "the DLPack tensor has {ndim} axes, not 0 to {MAX_RANK}")),
        })
    }

    fn extents(&self) -> Result<Extents> {
        let (shape, rank) = (self.per_axis(|tensor| tensor.shape)?, self.description().0.ndim);
        extents_of(shape.ok_or_else(|| error!(Shape, "the DLPack tensor has {rank} axes, but no extents"))?)
    }

    /// A valid view: the elements are aligned, and any bits are a value of every type but `bool`.
    fn raw<T: AnyElement, S: Shape>(&self) -> Result<RawView<T, S>> {
        let memory = memory_of(self, T::DTYPE)?;
        if const { matches!(T::DTYPE, DType::Bool) } {
            let bytes = RawView::<u8, S>::of_memory(&Memory { dtype: DType::U8, ..memory })?;
            // SAFETY: these are initialised bytes of one allocation, which nothing writes meanwhile.
            let bytes = unsafe { View::from_raw(bytes) };
            let is_invalid = crate::try_tensor_expr!(any(bytes > 1u8))?.item();
            ensure!(!is_invalid, Extern, "the DLPack tensor holds a bool that is neither 0 nor 1");
        }
        RawView::of_memory(&memory)
    }
}

impl Drop for Import {
    fn drop(&mut self) {
        // SAFETY: the import owns the struct and does not use it again. Every version has its deleter in the
        // same place.
        unsafe {
            match self.0 {
                Managed::Versioned(it) => (*it.as_ptr()).deleter.map(|delete| delete(it.as_ptr())),
                Managed::Legacy(it) => (*it.as_ptr()).deleter.map(|delete| delete(it.as_ptr())),
            }
        };
    }
}

impl fmt::Debug for Import {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Import");
        fields.field("tensor", self.description().0).field("read_only", &self.is_read_only()).finish()
    }
}

fn memory_of(import: &Import, dtype: DType) -> Result<Memory> {
    // The CPU reads pinned and managed memory as any other.
    const HOST: [DLDeviceType; 4] =
        [DLDeviceType::CPU, DLDeviceType::CUDAHOST, DLDeviceType::ROCMHOST, DLDeviceType::CUDAMANAGED];
    let (tensor, _) = import.description();
    let device = tensor.device.device_type;
    ensure!(HOST.contains(&device), Extern, "the DLPack tensor is on device type {}, not the CPU", device.0);
    let (found, wanted) = (tensor.dtype, data_type(dtype));
    ensure!(found == wanted, Extern, "the DLPack tensor holds {}, not {}", name(found), name(wanted));
    let (extents, strides) = (import.extents()?, import.per_axis(|tensor| tensor.strides)?);
    let mut memory = Memory::dense(std::ptr::null_mut(), dtype, extents);
    if memory.extents.count() == 0 {
        return Ok(memory);
    }
    for (axis, &stride) in
        strides.unwrap_or_default().iter().enumerate().filter(|&(axis, _)| extents[axis] > 1)
    {
        memory.strides[memory.extents.slot_of(axis)] = isize::try_from(stride).unwrap_or(isize::MAX);
    }
    memory.ptr = first_element(tensor, &memory)?;
    Ok(memory)
}

fn extents_of(shape: &[i64]) -> Result<Extents> {
    let mut sizes = [0; MAX_RANK];
    for (size, &given) in sizes.iter_mut().zip(shape) {
        ensure!(given >= 0, Shape, "the DLPack tensor's shape {shape:?} has a negative extent");
        *size = usize::try_from(given).unwrap_or(usize::MAX);
    }
    Extents::new(&sizes[..shape.len()])
}

/// Checks that the elements, which are laid out as in `memory`, are aligned and could be one allocation.
fn first_element(tensor: &DLTensor, memory: &Memory) -> Result<*mut u8> {
    let (Memory { extents, strides, dtype, .. }, offset) = (memory, tensor.byte_offset);
    // The sizes sum to less than 2^63 + 6, so this cannot overflow.
    let steps = extents.slots().iter().zip(strides).map(|(&size, &stride)| (size as u128 - 1, stride));
    let span = steps.map(|(count, stride)| count * stride.unsigned_abs() as u128).sum::<u128>() + 1;
    let bytes = span.saturating_mul(dtype.size() as u128).max(offset.into());
    ensure!(
        bytes <= isize::MAX as u128,
        TooLarge,
        "the DLPack tensor's strides or offset exceed any allocation"
    );
    ensure!(!tensor.data.is_null(), Extern, "the DLPack tensor has shape {extents}, but no data");
    let (first, align) = (tensor.data.cast::<u8>().wrapping_add(offset as usize), dtype.layout().align());
    ensure!(
        first.addr().is_multiple_of(align),
        Extern,
        "the DLPack tensor's data at {first:p} is not aligned to {align} bytes"
    );
    Ok(first)
}

/// A type as NumPy would name it.
fn name(DLDataType { code, bits, lanes }: DLDataType) -> String {
    let scalar = match code {
        DLDataTypeCode::INT => format!("int{bits}"),
        DLDataTypeCode::UINT => format!("uint{bits}"),
        DLDataTypeCode::FLOAT => format!("float{bits}"),
        DLDataTypeCode::BFLOAT => format!("bfloat{bits}"),
        DLDataTypeCode::COMPLEX => format!("complex{bits}"),
        DLDataTypeCode::BOOL if bits == 8 => "bool".into(),
        DLDataTypeCode::BOOL => format!("bool{bits}"),
        DLDataTypeCode(code) => format!("type code {code} of {bits} bits"),
    };
    if lanes == 1 { scalar } else { format!("vectors of {lanes} {scalar}") }
}
