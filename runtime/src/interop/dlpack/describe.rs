//! Describes elements as a `DLTensor`.

use dlpark::ffi::{DLDataType, DLDataTypeCode, DLDevice, DLDeviceType, DLTensor};

use crate::element::DType;
use crate::strided::{MAX_RANK, Memory};

pub fn data_type(dtype: DType) -> DLDataType {
    let code = match dtype {
        DType::Bool => DLDataTypeCode::BOOL,
        DType::U8 | DType::U16 | DType::U32 | DType::U64 => DLDataTypeCode::UINT,
        DType::I8 | DType::I16 | DType::I32 | DType::I64 => DLDataTypeCode::INT,
        DType::F16 | DType::F32 | DType::F64 => DLDataTypeCode::FLOAT,
        DType::Bf16 => DLDataTypeCode::BFLOAT,
        DType::Complex32 | DType::Complex64 => DLDataTypeCode::COMPLEX,
    };
    DLDataType { code, bits: 8 * dtype.size() as u8, lanes: 1 }
}

/// The arrays that a `DLTensor` points to.
#[derive(Default)]
pub struct Arrays {
    shape: [i64; MAX_RANK],
    strides: [i64; MAX_RANK],
}

impl Arrays {
    /// The description is valid until `self` moves.
    pub fn describe(&mut self, memory: &Memory) -> DLTensor {
        let (extents, mut step) = (memory.extents, 1);
        for (axis, &size) in extents.iter().enumerate().rev() {
            // Our stride is 0 on an axis of extent 1, which a consumer may not recognise as contiguous.
            let stride = if memory.is_dense() { step } else { memory.strides[extents.slot_of(axis)] };
            (self.shape[axis], self.strides[axis]) = (size as i64, stride as i64);
            step *= size.max(1) as isize;
        }
        DLTensor {
            data: if extents.count() == 0 { std::ptr::null_mut() } else { memory.ptr.cast() },
            device: DLDevice { device_type: DLDeviceType::CPU, device_id: 0 },
            ndim: extents.rank() as i32,
            dtype: data_type(memory.dtype),
            shape: self.shape.as_mut_ptr(),
            strides: self.strides.as_mut_ptr(),
            byte_offset: 0,
        }
    }
}
