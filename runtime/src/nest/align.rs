//! Cuts a long row where its output meets a cache line. A store across two lines takes longer, and an allocator puts
//! every large block 16 bytes into one.

use arrayvec::ArrayVec;

use super::{Form, MAX_INPUTS};
use crate::routine::{Kernel, Track};
use crate::simd::LINE;

/// A row of this many bytes has left the first cache, and repays a second call.
const LONG_ROW: usize = 32 << 10;

impl Form {
    /// Whether it is a map whose rows are contiguous, and may be cut anywhere.
    pub const fn writes_lines(&self) -> bool {
        self.reduced.0 == 0
            && self.cols.is_none()
            && self.unit() == 1
            && !self.has_planes
            && matches!(self.operands[0].col, Some(1))
    }
}

/// Whether the rows, of elements of that size, are long and do not all start a line.
#[inline(always)]
pub fn wants_cutting(out: &Track, rows: usize, cols: usize, size: usize) -> bool {
    // Where `f64` is aligned to 4 bytes, it may be that no element starts a line.
    cols >= LONG_ROW / size
        && out.ptr.addr().is_multiple_of(size)
        && !(out.ptr.addr() | if rows > 1 { (out.row as usize).wrapping_mul(size) } else { 0 })
            .is_multiple_of(LINE)
}

/// Runs each row in two pieces, of which the second is aligned.
///
/// # Safety
/// As for [`Kernel::run`]. The kernel has that form, which [writes lines](Form::writes_lines), and its rows are long.
#[inline(never)]
pub unsafe fn aligned(kernel: &dyn Kernel, form: &Form, tracks: &[Track], rows: usize, cols: usize) -> bool {
    let (mut piece, mut fault) = (tracks.iter().copied().collect::<ArrayVec<_, { 1 + MAX_INPUTS }>>(), false);
    let address = |k: usize, row, col| form.operands[k].address(&tracks[k], row, col);
    for row in 0..rows {
        let head = address(0, row, 0).addr().wrapping_neg() % LINE / form.operands[0].size;
        for (first, len) in [(0, head), (head, cols - head)].into_iter().filter(|&(_, len)| len > 0) {
            piece.iter_mut().enumerate().for_each(|(k, track)| track.ptr = address(k, row, first));
            // SAFETY: the caller's promise, and the piece lies within the block.
            fault |= unsafe { kernel.run(&piece, 1, len) };
        }
    }
    fault
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::element::DType;
    use crate::nest::{Pattern, Summary};
    use crate::{Tensor, tensor_expr};

    const LONG: usize = LONG_ROW / size_of::<f32>();

    #[test]
    fn only_a_long_row_off_a_line_is_cut() {
        let row = Pattern::dense(1, [Some(1), Some(1), Some(1), Some(1), Some(1), None]);
        let summary = Summary { reads: DType::F32 as u64 + 1, ..Summary::NOTHING };
        assert!(Form::map(summary, DType::F32, &[row], &row).writes_lines());
        let is_cut = |address, rows, cols: usize| {
            let out = Track { row: cols as isize, ..Track::of(std::ptr::without_provenance_mut(address)) };
            wants_cutting(&out, rows, cols, size_of::<f32>())
        };
        assert!(is_cut(16, 1, LONG) && is_cut(64, 2, LONG + 1));
        assert!(!is_cut(16, 1, LONG - 1) && !is_cut(64, 1, LONG + 1) && !is_cut(64, 2, LONG));
        assert!(!is_cut(18, 1, LONG));
    }

    #[test]
    fn both_pieces_meet_their_own_inputs() {
        let x = Tensor::from_fn([2, 2 * LONG + 2], |[row, col]| (row + col % 251) as u8);
        for start in 0..17 {
            let mut out = Tensor::full([2, start + LONG + 3], 1.0_f32);
            tensor_expr!(out[:, start:-2] += x[:, ::-2] * x[:, :1] + arange(LONG + 1) - x[0, :LONG + 1]);
            let wanted = Tensor::from_fn([2, start + LONG + 3], |[row, col]| match col.checked_sub(start) {
                Some(at @ ..=LONG) => {
                    let product = x[[row, 2 * LONG + 1 - 2 * at]].wrapping_mul(x[[row, 0]]);
                    1.0 + f32::from(product) + at as f32 - f32::from(x[[0, at]])
                }
                _ => 1.0,
            });
            assert_eq!(out, wanted, "from {start}");
        }
    }
}
