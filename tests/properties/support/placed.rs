//! An array laid out with random strides, to serve as an operand or a target.

use std::ops::{Deref, DerefMut};

use tensor_expr::{IntoShape, Shape, ViewMut};

use super::array::offsets;
use super::{Array, Case, Edge, Pages, Value};

/// What the gaps between elements hold.
const FILLER: i64 = 113;

/// It derefs to a view, whose lowest or highest element touches a guard page.
pub struct Placed<T: 'static, S: Shape> {
    view: ViewMut<'static, T, S>,
    offsets: Vec<usize>,
    pages: Pages<T>,
}

/// The strides of a permuted, stepped, padded or reversed selection of a dense array.
fn random_strides<const R: usize>(case: &mut Case, shape: [usize; R]) -> [isize; R] {
    let (mut order, mut strides): ([usize; R], _) = (std::array::from_fn(|axis| axis), [0; R]);
    let is_plain = case.one_in(4);
    if !is_plain && case.one_in(2) {
        case.shuffle(&mut order);
    }
    let mut step = if is_plain { 1 } else { case.pick(&[1, 1, 1, 1, 1, 2, 3, 4]) };
    for &axis in order.iter().rev() {
        strides[axis] = if !is_plain && case.one_in(4) { -step } else { step };
        step = step * shape[axis].max(1) as isize + (!is_plain && case.one_in(5)) as isize;
    }
    strides
}

impl<T: Value> Array<T> {
    pub fn placed<const R: usize>(&self, case: &mut Case) -> Placed<T, <[usize; R] as IntoShape>::Shape>
    where
        [usize; R]: IntoShape<Shape: Shape<Strides = [isize; R]>>,
    {
        let shape = <[usize; R]>::try_from(&self.shape[..]).expect("the rank of the array");
        let strides = random_strides(case, shape);
        let spans =
            || shape.iter().zip(strides).map(|(size, stride)| size.saturating_sub(1) as isize * stride);
        let first = -spans().filter(|&span| span < 0).sum::<isize>() as usize;
        let mut memory = vec![T::of(FILLER); spans().map(isize::unsigned_abs).sum::<usize>() + 1];
        let (offsets, slots) = (offsets(&shape, &strides, first), &mut memory[..]);
        offsets.iter().zip(&self.data).for_each(|(&at, &value)| slots[at] = value);

        let edge = case.pick(&[Edge::Start, Edge::End]);
        case.note(format!("{}{shape:?} with strides {strides:?}", std::any::type_name::<T>()));
        let pages = Pages::new(&memory, edge);
        // SAFETY: the pages do not move, and live as long as the view, which is lent only for a borrow.
        let view = ViewMut::from_strided(shape, strides, first, unsafe { &mut *pages.as_ptr() }).unwrap();
        Placed { view, offsets, pages }
    }
}

impl<T: Value, S: Shape> Placed<T, S> {
    /// Checks the elements, and that the gaps between them were left alone.
    #[track_caller]
    pub fn assert_holds(&self, want: &Array<T>) {
        let (memory, filler) = (&mut self.pages.to_vec()[..], T::of(FILLER));
        let data = self.offsets.iter().map(|&at| std::mem::replace(&mut memory[at], filler)).collect();
        Array::new(self.view.shape().as_ref(), data).assert_equals(want);
        assert!(*memory == vec![filler; memory.len()], "a gap between the elements was written");
    }
}

impl<T, S: Shape> Deref for Placed<T, S> {
    type Target = ViewMut<'static, T, S>;
    fn deref(&self) -> &Self::Target {
        &self.view
    }
}

impl<T, S: Shape> DerefMut for Placed<T, S> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.view
    }
}
