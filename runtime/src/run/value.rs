//! A tensor inside a statement: strided elements, which are in memory or are yet to be computed.

use std::ptr;

use super::context::Cx;
use super::deferred::Deferred;
use crate::element::{DType, Number};
use crate::error::{Error, Result, error};
use crate::nest::{Pattern, Walk};
use crate::strided::{Extents, Layout, MAX_RANK, Memory, Sizes, Strides, each_slot, flat_stride};

/// Elements that can be read for `'a`.
///
/// Invariants:
/// 1. Unless it is deferred, each index within `extents` reaches an initialised `dtype` at `offset` plus the index
///    times `strides`, in elements from `base`. A stride may be anything where the extent is 1.
/// 2. If it is deferred, the same holds within the row-major result of that operation.
/// 3. Nothing writes the elements for `'a`, unless `target_of` says that they are those of a statement's target.
///
/// A view of a deferred value is thus made as any other is, and computes nothing.
#[derive(Clone, Copy)]
pub struct Value<'a> {
    pub(super) base: *mut u8,
    pub(super) offset: isize,
    pub(super) deferred: Option<&'a Deferred<'a>>,
    pub(super) target_of: Option<*const ()>,
    pub(super) dtype: DType,
    pub(super) extents: Extents,
    pub(super) strides: Strides,
    pub(super) layout: Layout,
}

impl<'a> Value<'a> {
    /// The place of a constant among a nest's inputs, which no loop reads.
    pub const NOTHING: Self = Self::zeros(DType::Bool, Extents::SCALAR);

    /// # Safety
    /// The elements are initialised, and nothing writes them for `'a`.
    #[inline(always)]
    pub(crate) unsafe fn of(memory: &Memory) -> Self {
        let Memory { ptr, dtype, extents, strides, layout } = *memory;
        Self { base: ptr, offset: 0, deferred: None, target_of: None, dtype, extents, strides, layout }
    }

    /// Contiguous elements in row-major order.
    ///
    /// # Safety
    /// As for [`Value::of`], by the time that they are read.
    #[inline(always)]
    pub(crate) unsafe fn dense(ptr: *mut u8, dtype: DType, extents: Extents) -> Self {
        let ([_, a, b, c, d, e], mut strides) = (*extents.slots(), [0; MAX_RANK]);
        let all = [a * (b * (c * (d * e))), b * (c * (d * e)), c * (d * e), d * e, e, 1];
        each_slot!(slot in extents.rank() => strides[slot] = all[slot] as isize);
        Self { base: ptr, strides, ..Self::zeros(dtype, extents) }
    }

    /// Zeros that take no memory. Being empty, they also stand in for any value without elements.
    #[inline(always)]
    pub(crate) const fn zeros(dtype: DType, extents: Extents) -> Self {
        let (base, strides) = (ptr::from_ref(&0_u64).cast_mut().cast(), [0; MAX_RANK]);
        Self {
            base,
            offset: 0,
            deferred: None,
            target_of: None,
            dtype,
            extents,
            strides,
            layout: Layout::NONE,
        }
    }

    /// The row-major position of each element, as the address of a byte that is not there. Only a kernel that says so
    /// may be given this.
    #[inline(always)]
    pub(super) fn positions(extents: Extents) -> Self {
        Self { base: ptr::null_mut(), strides: extents.row_major(), ..Self::zeros(DType::U8, extents) }
    }

    /// Uninitialised dense elements in the context's memory.
    #[inline(always)]
    pub(super) fn temporary(cx: Cx<'a>, dtype: DType, extents: Extents) -> Result<Self> {
        // SAFETY: the memory is new, and whoever asked for it fills it before any other code has the value.
        Ok(unsafe { Self::dense(cx.allocate(extents.count(), dtype.size())?, dtype, extents) })
    }

    /// A small tensor whose elements convert as constants do.
    pub(crate) fn filled(
        cx: Cx<'a>,
        dtype: DType,
        extents: Extents,
        element: &dyn Fn(usize) -> Number,
    ) -> Result<Self> {
        let value = Self::temporary(cx, dtype, extents)?;
        for at in 0..extents.count() {
            // SAFETY: the temporary has room for each of these elements.
            unsafe { element(at).write(value.base.add(at * dtype.size()), dtype)? };
        }
        Ok(value)
    }

    /// The same elements as those of the target of `cx`'s statement.
    #[inline(always)]
    pub(crate) fn in_target(self, cx: Cx<'_>) -> Self {
        Self { target_of: Some(cx.identity()), ..self }
    }

    /// Panics unless the value may be read in `cx` now. A deferred one is checked when it is computed.
    #[inline(always)]
    pub(crate) fn vouched(self, cx: Cx<'_>) -> Self {
        if let Some(owner) = self.target_of {
            cx.vouch(owner);
        }
        self
    }

    /// The result of an operation, which is none of the target's elements. Saying so spares the guards a test.
    #[inline(always)]
    pub(crate) fn computed(self) -> Self {
        debug_assert!(self.target_of.is_none());
        Self { target_of: None, ..self }
    }

    #[inline(always)]
    pub(crate) fn dtype(&self) -> DType {
        self.dtype
    }

    #[inline(always)]
    pub(crate) fn extents(&self) -> &Extents {
        &self.extents
    }

    #[inline(always)]
    pub(crate) fn sizes(&self) -> &Sizes {
        self.extents.slots()
    }

    #[inline(always)]
    pub(crate) fn named(self, layout: Layout) -> Self {
        Self { layout, ..self }
    }

    /// Checks the value against its static type, and from here on lets the optimiser know that.
    #[inline(always)]
    pub(crate) fn typed(mut self, dtype: DType, pattern: &'static Pattern) -> Result<Self> {
        let (mut sizes, mut agrees) =
            ([1; MAX_RANK], self.extents.rank() == pattern.rank && self.dtype == dtype);
        let strides = std::mem::take(&mut self.strides);
        each_slot!(slot in pattern.rank => {
            sizes[slot] = if let Some(size) = pattern.extents[slot] { size } else { self.sizes()[slot] };
            self.strides[slot] = strides[slot];
            agrees &= sizes[slot] == self.sizes()[slot];
        });
        if !agrees {
            return Err(mistyped(self.dtype == dtype, self.extents, pattern));
        }
        Ok(Self { dtype, extents: Extents::of_slots(sizes, pattern.rank), ..self })
    }

    /// The first element, if it is in memory.
    #[inline(always)]
    pub(super) fn first(&self) -> *mut u8 {
        self.base.wrapping_offset(self.offset.wrapping_mul(self.dtype.size() as isize))
    }

    /// Sets the stride to 0 wherever the extent is 1, so that it broadcasts.
    #[inline]
    pub(super) fn normalise(&mut self) {
        for (stride, &size) in self.strides.iter_mut().zip(self.extents.slots()) {
            *stride = if size > 1 { *stride } else { 0 };
        }
    }

    /// Whether the elements are in memory, contiguous and in row-major order.
    #[inline(always)]
    pub(super) fn is_dense(&self) -> bool {
        self.deferred.is_none() && flat_stride(&self.extents, &self.strides) == Some(1)
    }

    /// Whether they are those of a statement's target.
    #[inline(always)]
    pub(super) fn is_of_target(&self) -> bool {
        self.target_of.is_some()
    }

    /// Where the elements are, as they broadcast, if the value is not deferred.
    #[inline(always)]
    pub(super) fn walk_now(&self) -> Walk {
        let mut strides = [0; MAX_RANK];
        each_slot!(slot in self.extents.rank() => if self.sizes()[slot] > 1 {
            strides[slot] = self.strides[slot];
        });
        Walk { ptr: self.first(), size: self.dtype.size(), strides }
    }

    /// The operation that must be computed before these elements can be read.
    #[inline]
    pub(super) fn pending(&self) -> Option<&'a Deferred<'a>> {
        self.deferred.filter(|deferred| deferred.stored().is_none())
    }

    /// Where the elements are, if the value is normalised and nothing is pending.
    #[inline]
    pub(super) fn walk(&self) -> Walk {
        let ptr = self
            .deferred
            .map_or(self.base, |deferred| deferred.stored().expect("a value is stored before it is read"));
        Walk { ptr, size: self.dtype.size(), strides: self.strides }.moved(self.offset)
    }

    /// Where the elements are, if nothing is pending.
    #[inline]
    pub(crate) fn memory(mut self) -> Memory {
        self.normalise();
        Memory {
            ptr: self.walk().ptr,
            dtype: self.dtype,
            extents: self.extents,
            strides: self.strides,
            layout: self.layout,
        }
    }

    /// Whether a normalised value is all of `deferred`, element for element, under the same extents.
    pub(super) fn is_all_of(&self, deferred: &Deferred<'_>) -> bool {
        self.offset == 0
            && self.sizes() == deferred.extents.slots()
            && self.strides == deferred.extents.row_major()
    }

    /// The extents of a normalised value, with 1 wherever it only repeats itself.
    pub(super) fn own_extents(&self) -> Extents {
        (0..MAX_RANK)
            .filter(|&slot| self.strides[slot] == 0)
            .fold(self.extents, |own, slot| own.narrowed(slot, 1))
    }
}

#[cold]
pub(super) fn mistyped(has_dtype: bool, extents: Extents, pattern: &Pattern) -> Error {
    assert!(has_dtype, "the element type of a value");
    let axes = pattern.extents[MAX_RANK - pattern.rank..]
        .iter()
        .map(|size| size.map_or("_".into(), |n| n.to_string()));
    error!(Shape, "shape {extents} does not have the type shape![{}]", axes.collect::<Vec<_>>().join(", "))
}
