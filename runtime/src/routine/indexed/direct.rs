//! Follows a contiguous index as it stands.

use std::hint::black_box;
use std::slice;

use super::Axis;
use crate::element::DType;
use crate::routine::Track;
use crate::strided::Bounds;

/// An index of a block, where it needs no offsets beforehand.
#[derive(Clone, Copy)]
pub struct Direct {
    pub(super) first: *const u8,
    /// The size of one index.
    pub(super) width: usize,
    /// That of the axis.
    pub(super) size: usize,
}

impl Direct {
    /// Contiguous indices from `first`, if they have 4 or 8 bytes, or cannot leave the axis.
    #[inline(always)]
    pub fn new(axis: &Axis, first: *const u8) -> Option<Self> {
        let width = axis.dtype.size();
        let fits = match width {
            ..4 => axis.dtype == DType::U8 && axis.size >= 256,
            _ => axis.bounds == Bounds::Strict && (width == 8 || i32::try_from(axis.size).is_ok()),
        };
        fits.then_some(Self { first, width, size: axis.size })
    }

    /// The one index that picks whole rows, if it is contiguous and the table does not move with them.
    #[inline(always)]
    pub(super) fn of_rows(axes: &[Axis], indices: &[Track], table: &Track, rows: usize) -> Option<Self> {
        let ([axis], [index @ Track { col: 0, .. }]) = (axes, indices) else { return None };
        Self::new(axis, index.ptr).filter(|_| rows == 1 || (index.row, table.row) == (1, 0))
    }

    /// The one index of the first row, if it is contiguous and alone moves along each row.
    #[inline(always)]
    pub(super) fn along_rows(axes: &[Axis], indices: &[Track], table: &Track) -> Option<Self> {
        let ([axis], [index @ Track { col: 1, .. }], 0) = (axes, indices, table.col) else { return None };
        Self::new(axis, index.ptr)
    }

    /// The same for two indices of 4 or 8 bytes, as in `at(table, rows, cols)`.
    #[inline(always)]
    pub(super) fn pair(axes: &[Axis], indices: &[Track], table: &Track) -> Option<[Self; 2]> {
        let own =
            |k: usize| Self::along_rows(&axes[k..=k], &indices[k..=k], table).filter(|own| own.width > 1);
        if axes.len() == 2 { Some([own(0)?, own(1)?]) } else { None }
    }

    /// The indices that many elements further.
    #[inline(always)]
    pub(super) fn moved(self, offset: isize) -> Self {
        Self { first: self.first.wrapping_offset(offset * self.width as isize), ..self }
    }

    /// Some position of the axis, which is that of the `index` if it has one. Clears `are_plain` if it is negative or too large.
    #[inline(always)]
    fn position(self, index: i64, are_plain: &mut bool) -> isize {
        // A call would push the loop's variables out of their registers.
        #[cold]
        #[inline]
        fn from_the_end(index: i64, size: usize, are_plain: &mut bool) -> usize {
            *are_plain = false;
            // LLVM would compute this for every index, if it could see that one.
            size.saturating_sub(black_box(index).unsigned_abs() as usize).min(size - 1)
        }
        match (index as u64) < self.size as u64 {
            true => index as isize,
            false => from_the_end(index, self.size, are_plain) as isize,
        }
    }

    /// The position of the index with that number, as [`Direct::each`] gives it.
    ///
    /// # Safety
    /// There is such an index, which has the width of `I`, and the axis is not empty.
    #[inline(always)]
    pub(super) unsafe fn get<I: Copy + Into<i64>>(self, at: usize) -> isize {
        // SAFETY: the caller's promise.
        self.position(unsafe { *self.first.cast::<I>().add(at) }.into(), &mut true)
    }

    /// Calls `transfer` with the number and the position of each of `len` indices, of which it reads a `GROUP` at a time.
    /// Tells whether each was a position as it stands. If not, it has been given some position of the axis, which is the
    /// right one if the index has been checked.
    ///
    /// # Safety
    /// There are that many, and the axis is not empty.
    #[inline(always)]
    pub(super) unsafe fn each<const GROUP: usize>(
        self,
        len: usize,
        mut transfer: impl FnMut(usize, isize),
    ) -> bool {
        let mut are_plain = true;
        let mut position = |index: i64| self.position(index, &mut are_plain);
        macro_rules! each {
            ($I:ty, $position:expr) => {{
                // SAFETY: the caller's promise.
                let indices = unsafe { slice::from_raw_parts(self.first.cast::<$I>(), len) };
                let (groups, rest) = indices.as_chunks::<GROUP>();
                for (at, &group) in (0..).step_by(GROUP).zip(groups) {
                    for k in 0..GROUP {
                        transfer(at + k, $position(group[k].into()));
                    }
                }
                for (at, &index) in (len - rest.len()..).zip(rest) {
                    transfer(at, $position(index.into()));
                }
            }};
        }
        match self.width {
            1 => each!(u8, |byte: isize| byte),
            4 => each!(i32, position),
            _ => each!(i64, position),
        }
        are_plain
    }
}
