//! Owned elements with no type.

use super::Storage;
use crate::element::DType;
use crate::error::Result;
use crate::strided::{Extents, Layout, Memory};

/// A result before it has its type. Outside the function that fills it, every element is initialised.
pub struct Buffer {
    pub(super) storage: Storage,
    pub(super) dtype: DType,
    pub(super) extents: Extents,
    pub(super) layout: Layout,
}

impl Buffer {
    /// Allocates a buffer and lets `fill` write it.
    ///
    /// # Safety
    /// If `fill` succeeds, it has written a valid value to every element of the memory that it was given.
    #[inline]
    pub unsafe fn filled(
        dtype: DType,
        extents: Extents,
        layout: Layout,
        fill: impl FnOnce(Memory) -> Result<()>,
    ) -> Result<Self> {
        let mut buffer =
            Self { storage: Storage::new(extents.count(), dtype.layout())?, dtype, extents, layout };
        fill(buffer.memory_mut())?;
        Ok(buffer)
    }

    pub fn zeroed(dtype: DType, extents: Extents) -> Result<Self> {
        Ok(Self {
            storage: Storage::zeroed(extents.count(), dtype.layout())?,
            dtype,
            extents,
            layout: Layout::NONE,
        })
    }

    /// Zeros that are all about to be overwritten.
    #[cfg(any(feature = "npy", feature = "safetensors"))]
    pub fn blank(dtype: DType, extents: Extents) -> Result<Self> {
        let buffer = Self::zeroed(dtype, extents)?;
        buffer.storage.expect_dense_writes();
        Ok(buffer)
    }

    pub fn named(self, layout: Layout) -> Self {
        Self { layout, ..self }
    }

    /// The elements, to be read until the buffer moves.
    pub fn memory(&self) -> Memory {
        Memory {
            layout: self.layout,
            ..Memory::dense(self.storage.as_ptr().cast_mut(), self.dtype, self.extents)
        }
    }

    /// The elements, to be written until the buffer moves.
    pub fn memory_mut(&mut self) -> Memory {
        Memory { layout: self.layout, ..Memory::dense(self.storage.as_mut_ptr(), self.dtype, self.extents) }
    }
}
