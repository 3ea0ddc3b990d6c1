//! What shared and mutable views have in common: a typed pointer with extents and strides.

use std::ptr::NonNull;

use crate::element::AnyElement;
use crate::error::{Result, ensure};
use crate::shape::Shape;
use crate::strided::{Extents, LAST, Layout, MAX_RANK, Memory, each_slot};

/// A view without a lifetime. Like [`Memory`], it only describes elements and grants no access to them.
///
/// A stride is 0 where the extent is below 2, and everywhere if an extent is 0.
///
/// Only a *valid* one may become a `View` or `ViewMut`:
/// 1. `extents` agree with `S`, and pass [`Extents::new`].
/// 2. For every index within `extents`, `ptr` plus the index times `strides` is an aligned, initialised
///    `T`, and all of these lie in one allocation. `ptr` is aligned even if there are none.
pub struct RawView<T, S: Shape> {
    pub(super) ptr: NonNull<T>,
    pub(super) extents: S::Index,
    pub(super) strides: S::Strides,
    pub(super) layout: Layout,
}

impl<T, S: Shape> Clone for RawView<T, S> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, S: Shape> Copy for RawView<T, S> {}

/// Checks extents against a shape type.
#[inline]
pub(super) fn index_of<S: Shape>(extents: &[usize]) -> Result<S::Index> {
    check_type(extents, S::STATIC)?;
    let mut index = S::Index::default();
    index.as_mut().copy_from_slice(extents);
    Ok(index)
}

pub fn check_type(extents: &[usize], wanted: &[Option<usize>]) -> Result<()> {
    let agrees = |(wanted, size): (&Option<usize>, &usize)| wanted.is_none_or(|wanted| wanted == *size);
    let axes = || {
        wanted.iter().map(|size| size.map_or("_".into(), |n| n.to_string())).collect::<Vec<_>>().join(", ")
    };
    ensure!(
        extents.len() == wanted.len() && wanted.iter().zip(extents).all(agrees),
        Shape,
        "shape {extents:?} does not have the type shape![{}]",
        axes()
    );
    Ok(())
}

/// Checks that `len` elements fill `extents` exactly.
pub(super) fn check_len(extents: &[usize], len: usize) -> Result<()> {
    let count = Extents::new(extents)?.count();
    ensure!(count == len, Shape, "shape {extents:?} needs {count} elements, but {len} were given");
    Ok(())
}

/// Checks that strided elements stay within `len`.
fn check_reach(extents: &[usize], strides: &[isize], offset: usize, len: usize) -> Result<()> {
    if Extents::new(extents)?.count() == 0 {
        return Ok(());
    }
    let (mut low, mut high) = (offset as i128, offset as i128);
    for (&size, &stride) in extents.iter().zip(strides) {
        // The sizes sum to less than 2^63 + 6, so this cannot overflow.
        *(if stride < 0 { &mut low } else { &mut high }) += (size as i128 - 1) * stride as i128;
    }
    ensure!(
        low >= 0 && high < len as i128,
        Shape,
        "shape {extents:?} with strides {strides:?} at offset {offset} reaches elements {low} to {high} of {len}"
    );
    Ok(())
}

impl<T: AnyElement, S: Shape> RawView<T, S> {
    /// Elements in row-major order.
    #[inline(always)]
    pub fn dense(ptr: NonNull<T>, extents: S::Index, layout: Layout) -> Self {
        let mut view = Self { ptr, extents, strides: Default::default(), layout };
        view.extents = view.shape();
        view.strides = view.row_major();
        view
    }

    /// Elements with any strides.
    pub fn strided(ptr: NonNull<T>, extents: S::Index, mut strides: S::Strides, layout: Layout) -> Self {
        let empty = extents.as_ref().contains(&0);
        for (stride, &size) in strides.as_mut().iter_mut().zip(extents.as_ref()) {
            *stride *= (size > 1 && !empty) as isize;
        }
        Self { ptr, extents, strides, layout }
    }

    /// Checks that the elements lie within `data`. The result is valid if `data` is, and `extents`
    /// agree with `S`.
    pub(super) fn within(
        data: NonNull<[T]>,
        extents: S::Index,
        strides: S::Strides,
        offset: usize,
    ) -> Result<Self> {
        check_reach(extents.as_ref(), strides.as_ref(), offset, data.len())?;
        // Only an empty view can have an offset past the end.
        let first = data.cast::<T>().as_ptr().wrapping_add(offset.min(data.len()));
        Ok(Self::strided(NonNull::new(first).unwrap_or(NonNull::dangling()), extents, strides, Layout::NONE))
    }

    /// Gives a description its type, which is checked. The result is valid if `memory` describes aligned,
    /// initialised elements of one allocation.
    pub fn of_memory(memory: &Memory) -> Result<Self> {
        assert_eq!(memory.dtype, T::DTYPE, "the element type of a view");
        let extents = index_of::<S>(&memory.extents)?;
        let mut strides = S::Strides::default();
        strides.as_mut().copy_from_slice(&memory.strides[memory.extents.slot_of(0)..]);
        let ptr = NonNull::new(memory.ptr.cast()).filter(|_| memory.extents.count() > 0);
        Ok(Self::strided(ptr.unwrap_or(NonNull::dangling()), extents, strides, memory.layout))
    }

    /// The first element, the extents, the strides and the layout.
    #[inline(always)]
    pub fn parts(&self) -> (*const u8, &S::Index, &S::Strides, Layout) {
        (self.ptr.as_ptr().cast(), &self.extents, &self.strides, self.layout)
    }

    pub fn memory(&self) -> Memory {
        let (extents, mut strides) = (Extents::of_checked(self.extents.as_ref()), [0; MAX_RANK]);
        strides[extents.slot_of(0)..].copy_from_slice(self.strides.as_ref());
        Memory { ptr: self.ptr.as_ptr().cast(), dtype: T::DTYPE, extents, strides, layout: self.layout }
    }

    /// The extents, with the static ones as constants that the optimiser can see.
    #[inline(always)]
    pub fn shape(&self) -> S::Index {
        let mut extents = self.extents;
        each_slot!(slot in const { S::STATIC.len() } => if let Some(size) = S::STATIC[LAST - slot] {
            extents.as_mut()[LAST - slot] = size;
        });
        extents
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.shape().as_ref().iter().product()
    }

    #[inline(always)]
    fn row_major(&self) -> S::Strides {
        let (mut strides, mut step) = (S::Strides::default(), (self.len() > 0) as isize);
        for (stride, &size) in strides.as_mut().iter_mut().zip(self.shape().as_ref()).rev() {
            *stride = if size > 1 { step } else { 0 };
            step *= size as isize;
        }
        strides
    }

    /// The elements, if they are contiguous and in row-major order.
    #[inline(always)]
    pub fn as_slice(&self) -> Option<NonNull<[T]>> {
        (self.strides == self.row_major()).then(|| NonNull::slice_from_raw_parts(self.ptr, self.len()))
    }

    /// How many elements after the first the one at `index` lies. Panics if the index is out of bounds.
    #[inline]
    #[track_caller]
    pub(super) fn offset_of(&self, index: S::Index) -> isize {
        let (shape, mut offset) = (self.shape(), 0);
        for (axis, (&at, &size)) in index.as_ref().iter().zip(shape.as_ref()).enumerate() {
            assert!(at < size, "index {at} is out of bounds for axis {axis} with size {size}");
            offset += at as isize * self.strides.as_ref()[axis];
        }
        offset
    }

    pub(super) fn with_shape<New: Shape<Index = S::Index, Strides = S::Strides>>(
        self,
    ) -> Result<RawView<T, New>> {
        let extents = index_of::<New>(self.extents.as_ref())?;
        Ok(RawView { ptr: self.ptr, extents, strides: self.strides, layout: self.layout })
    }
}

/// Steps `index` to the next position in row-major order, wrapping after the last.
#[inline]
pub(super) fn advance(index: &mut [usize], extents: &[usize]) {
    for (at, &size) in index.iter_mut().zip(extents).rev() {
        *at += 1;
        if *at < size {
            return;
        }
        *at = 0;
    }
}
