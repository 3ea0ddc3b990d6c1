//! NumPy's `matmul`: vectors become matrices, and leading axes broadcast.

use super::Builder;
use super::views::AxisList;
use crate::element::DType;
use crate::error::{Result, ensure, error};
use crate::plan::graph::{Id, Stage};
use crate::strided::Extents;

impl Builder<'_> {
    /// Both operands already have the result's type.
    pub fn matmul(&mut self, a: Id, b: Id) -> Result<Id> {
        let (dtype, left, right) = (self[a].dtype, self[a].extents, self[b].extents);
        assert!(
            dtype == self[b].dtype && !matches!(dtype, DType::Bool | DType::F16 | DType::Bf16),
            "a product in {dtype:?}"
        );
        ensure!(
            left.rank() > 0 && right.rank() > 0,
            Shape,
            "cannot multiply shapes {left} and {right} as matrices"
        );
        let (stack_a, stack_b) = (left.rank().saturating_sub(2), right.rank().saturating_sub(2));
        let (inner, theirs) = (left[left.rank() - 1], right[stack_b]);
        ensure!(
            inner == theirs,
            Shape,
            "cannot multiply shapes {left} and {right}: inner sizes {inner} and {theirs} differ"
        );
        let stack = Extents::of_checked(&left[..stack_a]).broadcast(&Extents::of_checked(&right[..stack_b]));
        let stack = stack
            .map_err(|_| error!(Shape, "the leading axes of shapes {left} and {right} do not broadcast"))?;
        let (rows, cols) = (&left[stack_a..left.rank() - 1], &right[stack_b + 1..]);
        let extents =
            |parts: [&[usize]; 3]| Extents::new(&parts.into_iter().flatten().copied().collect::<AxisList>());
        let (result, m, n) = (extents([&stack, rows, cols])?, rows.iter().product(), cols.iter().product());

        let b = if cols.is_empty() { self.insert_axes(b, 1, 1)? } else { b };
        // Many matrices times one are a single taller product, if they need no copy for it.
        let (a, matrices) =
            if stack_b == 0 && (stack_a == 0 || self.memory(a).is_none_or(|memory| memory.is_dense())) {
                let tall = stack.count() * m;
                (self.reshape_to(a, Extents::new(&[tall, inner])?)?, Extents::new(&[tall, n])?)
            } else {
                (a, extents([&stack, &[m], &[n]])?)
            };
        let product = self.stage(Stage::Product, dtype, matrices, &[a, b]);
        self.reshape_to(product, result)
    }
}
