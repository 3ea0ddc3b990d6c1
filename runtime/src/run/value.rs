//! A tensor inside a statement: strided elements, which are in memory or are yet to be computed.

use std::ptr;

use super::context::{Cx, Identity};
use super::deferred::Deferred;
use crate::element::{AnyElement, DType, Number};
use crate::error::Result;
use crate::nest::Walk;
use crate::shape::Shape;
use crate::shape::axes::Axes;
use crate::shape::rank::Rank;
use crate::simd::{borrowed, vacant};
use crate::strided::{Extents, LAST, Layout, MAX_RANK, Memory, Run, Sizes, Strides, each_slot, flat_stride};
use crate::tensor::RawView;

/// A rank that is known only at run time. The library's own code works with this one.
pub enum Any {}

// SAFETY: `Extents` is `repr(C)`, and starts with its slots.
unsafe impl Rank for Any {
    type Extents = Extents;
    type Strides = Strides;
    const SLOTS: usize = MAX_RANK;

    #[inline(always)]
    fn ones(rank: usize) -> (Extents, Strides) {
        assert!(rank <= MAX_RANK, "a tensor has at most 6 axes");
        (Extents::of_slots([1; MAX_RANK], rank), [0; MAX_RANK])
    }

    #[inline(always)]
    fn of(extents: &Extents) -> usize {
        extents.rank()
    }
}

/// Elements that can be read for `'a`.
///
/// Invariants:
/// 1. Unless it is deferred, each index within `extents` reaches an initialised `dtype` at `offset` plus the index
///    times `strides`, in elements from `base`. A stride may be anything where the extent is 1.
/// 2. If it is deferred, the same holds within the row-major result of that operation.
/// 3. Nothing writes the elements for `'a`, unless `target_of` says that they are those of a statement's target.
///
/// A view of a deferred value is thus made as any other is, and computes nothing.
pub struct Value<'a, R: Rank = Any> {
    pub(super) base: *mut u8,
    pub(super) offset: isize,
    pub(super) deferred: Option<&'a Deferred<'a>>,
    pub(super) target_of: Option<Identity>,
    pub(super) dtype: DType,
    pub(super) extents: R::Extents,
    pub(super) strides: R::Strides,
    pub(super) layout: Layout,
}

impl<R: Rank> Clone for Value<'_, R> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<R: Rank> Copy for Value<'_, R> {}

/// What expansions inline. Each slot is a constant there, and nothing gives a `Result` of a value: either would cost
/// the optimiser many times the work.
impl<'a, R: Rank> Value<'a, R> {
    /// The first slot that it stores.
    const FIRST: usize = MAX_RANK - R::SLOTS;

    /// One zero with that many axes.
    #[inline(always)]
    pub(crate) fn zero(dtype: DType, rank: usize) -> Self {
        Self { dtype, ..const { &Value::NOTHING }.first_as(rank) }
    }

    /// Contiguous elements in row-major order.
    ///
    /// # Safety
    /// They are initialised by the time that they are read, and nothing else writes them for `'a`. The last `rank` of
    /// `sizes` pass [`Extents::new`].
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) unsafe fn dense(base: *mut u8, dtype: DType, sizes: &Sizes, rank: usize) -> Self {
        let (mut value, mut step) = (Self::zero(dtype, rank), 1);
        value.base = base;
        each_slot!(turn in rank => {
            let slot = LAST + MAX_RANK - rank - turn;
            value.set(slot, sizes[slot], advance(&mut step, sizes[slot]));
        });
        value
    }

    /// The elements of a tensor, or of a view if it has `strides`. Static extents become constants.
    ///
    /// # Safety
    /// As for [`Value::dense`], and `extents` agree with `S`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) unsafe fn lent<S: Shape>(
        base: *const u8,
        dtype: DType,
        extents: &S::Index,
        strides: Option<&S::Strides>,
        layout: Layout,
    ) -> Self {
        let mut value = Self::zero(dtype, const { S::STATIC.len() });
        let mut step = 1;
        (value.base, value.layout) = (base.cast_mut(), layout);
        each_slot!(turn in const { S::STATIC.len() } => {
            let axis = LAST - turn;
            let slot = axis + MAX_RANK - const { S::STATIC.len() };
            let size = if let Some(size) = const { &<S::Axes as Axes>::SLOTS }[slot] { size } else { extents.as_ref()[axis] };
            value.set(slot, size, if let Some(strides) = strides { strides.as_ref()[axis] } else { advance(&mut step, size) });
        });
        value
    }

    /// # Safety
    /// The view is valid, and nothing writes its elements for `'a`.
    #[inline(always)]
    pub(crate) unsafe fn of_view<T: AnyElement, S: Shape>(view: &RawView<T, S>) -> Self {
        let (first, extents, strides, layout) = view.parts();
        // SAFETY: the caller's promise.
        unsafe { Self::lent::<S>(first, T::DTYPE, extents, Some(strides), layout) }
    }

    /// The result of the library's operation `text`. If that has failed, the context keeps the error.
    #[inline(never)]
    pub(crate) fn settled<Own: Rank>(
        cx: Cx<'a>,
        text: &'static str,
        dtype: DType,
        result: Result<Value<'a, Own>>,
    ) -> Self {
        match result {
            Ok(ref value) => {
                assert!(value.dtype == dtype, "the element type of a value");
                value.reread()
            }
            Err(error) => {
                cx.refuse(error, text);
                Self::zero(dtype, R::SLOTS)
            }
        }
    }

    #[inline(always)]
    pub(crate) fn dtype(&self) -> DType {
        self.dtype
    }

    #[inline(always)]
    pub(crate) fn rank(&self) -> usize {
        R::of(&self.extents)
    }

    #[inline(always)]
    pub(crate) fn size(&self, slot: usize) -> usize {
        if slot >= Self::FIRST && slot < MAX_RANK {
            // SAFETY: it has that many slots, as `Rank` promises.
            unsafe { *borrowed((&raw const self.extents as *const usize).wrapping_add(slot - Self::FIRST)) }
        } else {
            1
        }
    }

    #[inline(always)]
    pub(super) fn stride(&self, slot: usize) -> isize {
        if slot >= Self::FIRST && slot < MAX_RANK {
            // SAFETY: as for the size.
            unsafe { *borrowed((&raw const self.strides as *const isize).wrapping_add(slot - Self::FIRST)) }
        } else {
            0
        }
    }

    /// Whoever calls this keeps the invariants.
    #[inline(always)]
    pub(super) fn set(&mut self, slot: usize, size: usize, stride: isize) {
        if slot >= Self::FIRST && slot < MAX_RANK {
            let at = slot - Self::FIRST;
            // SAFETY: each has that many slots, as `Rank` promises.
            unsafe {
                vacant::<_, 1>((&raw mut self.extents as *mut usize).wrapping_add(at))[0].value = size;
                vacant::<_, 1>((&raw mut self.strides as *mut isize).wrapping_add(at))[0].value = stride;
            }
        }
    }

    /// Keeps a run of one axis, which lies within that.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn narrow(&mut self, slot: usize, run: Run) {
        // An empty slice may start past the end, and the stride of a single element is arbitrary. Neither is followed.
        let stride = self.stride(slot);
        self.offset = self.offset.wrapping_add(stride.wrapping_mul(run.start as isize));
        self.set(slot, run.len, stride.wrapping_mul(run.step));
    }

    /// Its first element with that many axes, whose extents are yet to be set.
    #[inline(always)]
    pub(super) fn first_as<To: Rank>(&self, rank: usize) -> Value<'a, To> {
        let (Self { base, offset, deferred, target_of, dtype, layout, .. }, (extents, strides)) =
            (self, To::ones(rank));
        Value {
            base: *base,
            offset: *offset,
            deferred: *deferred,
            target_of: *target_of,
            dtype: *dtype,
            extents,
            strides,
            layout: *layout,
        }
    }

    /// The same value under another type. Panics if that gives another rank.
    #[inline(always)]
    pub(crate) fn ranked<To: Rank>(&self) -> Value<'a, To> {
        if const { R::SLOTS == To::SLOTS && size_of::<Self>() == size_of::<Value<'a, To>>() } {
            // SAFETY: no two ranks have the same slots and the same size, so these types are one.
            return unsafe { *borrowed(self as *const Self as *const Value<'a, To>) };
        }
        let mut value = self.first_as(self.rank());
        each_slot!(slot in R::SLOTS => value.set(slot, self.size(slot), self.stride(slot)));
        value
    }

    /// Like [`Value::ranked`], for a value that another function has just written. The wide loads of a plain copy would wait
    /// for its stores to reach the cache, which takes longer than a small stage.
    #[inline(always)]
    pub(crate) fn reread<To: Rank>(&self) -> Value<'a, To> {
        self.reread_as(self.rank())
    }

    /// The same with that many axes, which are no fewer than its own.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn reread_as<To: Rank>(&self, rank: usize) -> Value<'a, To> {
        fn field<X: Copy>(field: &X) -> X {
            // SAFETY: it is a reference.
            unsafe { ptr::read_volatile(field) }
        }
        let mut value = self.first_as::<To>(rank);
        (value.base, value.offset, value.deferred) =
            (field(&self.base), field(&self.offset), field(&self.deferred));
        value.target_of = field(&self.target_of);
        each_slot!(slot in To::SLOTS => if slot + R::SLOTS >= MAX_RANK {
            let at = slot + R::SLOTS - MAX_RANK;
            // SAFETY: each has that many slots, as `Rank` promises.
            let (size, stride) = unsafe {
                (&*(&raw const self.extents).cast::<usize>().add(at), &*(&raw const self.strides).cast::<isize>().add(at))
            };
            value.set(slot, field(size), field(stride));
        });
        value
    }

    /// Makes it contiguous elements with its own extents and names.
    ///
    /// # Safety
    /// As for [`Value::dense`].
    #[inline(always)]
    pub(super) unsafe fn move_to(&mut self, base: *mut u8) {
        (self.base, self.offset, self.deferred, self.target_of) = (base, 0, None, None);
        let mut step = 1;
        each_slot!(turn in R::SLOTS => {
            let slot = LAST + MAX_RANK - R::SLOTS - turn;
            self.set(slot, self.size(slot), advance(&mut step, self.size(slot)));
        });
    }

    #[inline(always)]
    pub(super) fn shape(&self) -> Extents {
        self.ranked::<Any>().extents
    }

    /// The first element, if it is in memory.
    #[inline(always)]
    pub(super) fn first(&self) -> *mut u8 {
        self.base.wrapping_offset(self.offset.wrapping_mul(self.dtype.size() as isize))
    }

    /// Whether the elements are in memory, contiguous and in row-major order.
    #[inline(always)]
    pub(super) fn is_dense(&self) -> bool {
        let Value { extents, strides, .. } = &self.ranked::<Any>();
        self.deferred.is_none() && flat_stride(extents, strides) == Some(1)
    }

    /// Where the elements are, as they broadcast, if the value is not deferred.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn walk_now(&self) -> Walk {
        let mut strides = [0; MAX_RANK];
        each_slot!(slot in R::SLOTS => strides[slot] = if self.size(slot) > 1 { self.stride(slot) } else { 0 });
        Walk { ptr: self.first(), size: self.dtype.size(), strides }
    }

    /// For the library's own code. One copy serves each rank.
    #[inline(never)]
    pub(crate) fn untyped(self) -> Value<'a> {
        self.ranked()
    }

    /// Notes that the elements are those of the target of `cx`'s statement.
    #[inline(always)]
    pub(crate) fn put_in_target(&mut self, cx: Cx<'_>) {
        self.target_of = Some(cx.identity);
    }

    /// Panics unless the value may be read in `cx` now. A deferred one is checked when it is computed.
    #[inline(always)]
    pub(crate) fn vouch(&self, cx: Cx<'_>) {
        if let Some(owner) = self.target_of {
            cx.vouch(owner);
        }
    }

    /// The result of a call, which is none of the target's elements. Saying so spares the guards a test, and the copy
    /// lets the optimiser keep it in registers.
    #[inline(always)]
    pub(crate) fn computed(&self) -> Self {
        debug_assert!(self.target_of.is_none());
        Self { target_of: None, ..*self }
    }

    #[inline(always)]
    pub(crate) fn named(self, layout: Layout) -> Self {
        Self { layout, ..self }
    }
}

/// The stride of a dense axis of that size. `step` becomes that of the axis before it.
#[inline(always)]
fn advance(step: &mut isize, size: usize) -> isize {
    let own = *step;
    *step *= size as isize;
    own
}

impl<'a> Value<'a> {
    /// The place of a constant among a nest's inputs, which no loop reads.
    pub(crate) const NOTHING: Self = Self::zeros(DType::Bool, Extents::SCALAR);

    /// # Safety
    /// The elements are initialised, and nothing writes them for `'a`.
    pub(crate) unsafe fn of(memory: &Memory) -> Self {
        let Memory { ptr, dtype, extents, strides, layout } = *memory;
        Self { base: ptr, offset: 0, deferred: None, target_of: None, dtype, extents, strides, layout }
    }

    /// Zeros that take no memory. Being empty, they also stand in for any value without elements.
    #[inline(always)]
    pub(crate) const fn zeros(dtype: DType, extents: Extents) -> Self {
        let (base, strides) = (ptr::from_ref(&[0_u64; 2]).cast_mut().cast(), [0; MAX_RANK]);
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
        Self::row_major(ptr::null_mut(), DType::U8, extents)
    }

    /// Dense elements from `base` on. Its caller answers for them.
    #[inline(always)]
    pub(super) fn row_major(base: *mut u8, dtype: DType, extents: Extents) -> Self {
        Self { base, strides: extents.row_major(), ..Self::zeros(dtype, extents) }
    }

    /// Uninitialised dense elements in the context's memory. Whoever asks for them fills them before any other code has
    /// the value.
    #[inline(always)]
    pub(super) fn temporary(cx: Cx<'a>, dtype: DType, extents: Extents) -> Result<Self> {
        let base = cx.allocate(extents.count(), dtype.size())?;
        Ok(Self::row_major(base, dtype, extents))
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

    pub(crate) fn extents(&self) -> &Extents {
        &self.extents
    }

    pub(crate) fn sizes(&self) -> &Sizes {
        self.extents.slots()
    }

    /// Sets the stride to 0 wherever the extent is 1, so that it broadcasts.
    pub(super) fn normalise(&mut self) {
        for (stride, &size) in self.strides.iter_mut().zip(self.extents.slots()) {
            *stride = if size > 1 { *stride } else { 0 };
        }
    }

    /// The operation that must be computed before these elements can be read.
    pub(super) fn pending(&self) -> Option<&'a Deferred<'a>> {
        self.deferred.filter(|deferred| deferred.stored().is_none())
    }

    /// Where the elements are, if the value is normalised and nothing is pending.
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
