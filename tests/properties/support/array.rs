//! The reference: a row-major array on which every operation makes a copy.

use std::fmt::Debug;

use tensor_expr::{Element, IntoShape, Shape, Tensor};

#[derive(Clone, Debug)]
pub struct Array<T> {
    pub shape: Vec<usize>,
    pub data: Vec<T>,
}

/// The offset of each element, in row-major order.
pub fn offsets(shape: &[usize], strides: &[isize], first: usize) -> Vec<usize> {
    let mut outer = vec![first];
    for (&size, &stride) in shape.iter().zip(strides) {
        let mut inner = Vec::with_capacity(outer.len() * size);
        for start in outer {
            // In a debug build this is several times faster than a range.
            let mut at = 0;
            while at < size as isize {
                inner.push((start as isize + at * stride) as usize);
                at += 1;
            }
        }
        outer = inner;
    }
    outer
}

impl Array<usize> {
    /// Each element is its own position. A selection of this says where an assignment writes.
    pub fn positions(shape: &[usize]) -> Self {
        Self::new(shape, (0..shape.iter().product()).collect())
    }
}

impl<T: Copy> Array<T> {
    pub fn new(shape: &[usize], data: Vec<T>) -> Self {
        assert_eq!(shape.iter().product::<usize>(), data.len(), "the length of shape {shape:?}");
        Self { shape: shape.to_vec(), data }
    }

    pub fn scalar(value: T) -> Self {
        Self::new(&[], vec![value])
    }

    pub fn map<U: Copy>(&self, mut f: impl FnMut(T) -> U) -> Array<U> {
        Array::new(&self.shape, self.data.iter().map(|&x| f(x)).collect())
    }

    /// Broadcasts both sides.
    pub fn zip<U: Copy, V: Copy>(&self, other: &Array<U>, f: impl Fn(T, U) -> V) -> Array<V> {
        let rank = self.shape.len().max(other.shape.len());
        let (ours, theirs) = (self.shape_at_rank(rank), other.shape_at_rank(rank));
        let shape: Vec<_> = ours.iter().zip(theirs).map(|(&a, b)| if a == 1 { b } else { a }).collect();
        let (a, b) = (self.broadcast(&shape), other.broadcast(&shape));
        Array::new(&shape, a.data.iter().zip(&b.data).map(|(&a, &b)| f(a, b)).collect())
    }

    fn shape_at_rank(&self, rank: usize) -> Vec<usize> {
        [&vec![1; rank - self.shape.len()], &self.shape[..]].concat()
    }

    fn stride(&self, axis: usize) -> usize {
        self.shape[axis + 1..].iter().product()
    }

    fn restrided(&self, shape: &[usize], strides: &[isize]) -> Self {
        let data = &self.data[..];
        Self::new(shape, offsets(shape, strides, 0).into_iter().map(|at| data[at]).collect())
    }

    pub fn reshape(&self, shape: &[usize]) -> Self {
        Self::new(shape, self.data.clone())
    }

    /// Replaces an axis by others with the same number of elements.
    pub fn split_axis(&self, axis: usize, sizes: &[usize]) -> Self {
        self.reshape(&[&self.shape[..axis], sizes, &self.shape[axis + 1..]].concat())
    }

    pub fn unsqueeze(&self, axis: usize) -> Self {
        self.reshape(&[&self.shape[..axis], &[1], &self.shape[axis..]].concat())
    }

    pub fn broadcast(&self, shape: &[usize]) -> Self {
        let padded = self.reshape(&self.shape_at_rank(shape.len()));
        if padded.shape == shape {
            return padded;
        }
        let stride = |axis| if padded.shape[axis] == 1 { 0 } else { padded.stride(axis) as isize };
        assert!(padded.shape.iter().zip(shape).all(|(&ours, &theirs)| ours == 1 || ours == theirs));
        padded.restrided(shape, &(0..shape.len()).map(stride).collect::<Vec<_>>())
    }

    pub fn permute(&self, order: &[usize]) -> Self {
        let (shape, strides): (Vec<_>, Vec<_>) =
            order.iter().map(|&axis| (self.shape[axis], self.stride(axis) as isize)).unzip();
        self.restrided(&shape, &strides)
    }

    /// The given positions of one axis.
    pub fn take(&self, axis: usize, positions: &[usize]) -> Self {
        let (size, inner, mut data) = (self.shape[axis], self.stride(axis), Vec::new());
        for outer in 0..self.shape[..axis].iter().product() {
            for &at in positions {
                assert!(at < size, "position {at} of {size}");
                data.extend_from_slice(&self.data[(outer * size + at) * inner..][..inner]);
            }
        }
        Self::new(&[&self.shape[..axis], &[positions.len()], &self.shape[axis + 1..]].concat(), data)
    }

    /// Replaces an axis by those of `index`, whose negative entries count from the end.
    pub fn gather(&self, axis: usize, index: &Array<i64>) -> Self {
        let size = self.shape[axis] as i64;
        let positions = index.map(|at| if at < 0 { at + size } else { at } as usize);
        self.take(axis, &positions.data).split_axis(axis, &index.shape)
    }

    /// Replaces the axes from `axis` that `mask` covers by one axis of its true positions.
    pub fn filter(&self, axis: usize, mask: &Array<bool>) -> Self {
        let flat = [&self.shape[..axis], &[mask.data.len()], &self.shape[axis + mask.shape.len()..]].concat();
        self.reshape(&flat).take(axis, &(0..mask.data.len()).filter(|&at| mask.data[at]).collect::<Vec<_>>())
    }

    pub fn index(&self, axis: usize, at: usize) -> Self {
        self.take(axis, &[at]).split_axis(axis, &[])
    }

    pub fn reversed(&self, axis: usize) -> Self {
        self.take(axis, &(0..self.shape[axis]).rev().collect::<Vec<_>>())
    }

    pub fn concat(parts: &[&Self], axis: usize) -> Self {
        let (mut shape, mut data) = (parts[0].shape.clone(), Vec::new());
        shape[axis] = parts.iter().map(|part| part.shape[axis]).sum();
        for outer in 0..shape[..axis].iter().product() {
            for part in parts {
                let run = part.shape[axis] * part.stride(axis);
                data.extend_from_slice(&part.data[outer * run..][..run]);
            }
        }
        Self::new(&shape, data)
    }

    /// Gives `f` the elements of `axes` in row-major order, and drops those axes.
    pub fn reduce<U: Copy>(&self, axes: &[usize], f: impl Fn(&[T]) -> U) -> Array<U> {
        let kept: Vec<_> = (0..self.shape.len()).filter(|axis| !axes.contains(axis)).collect();
        let moved = self.permute(&[&kept, axes].concat());
        let (shape, reduced) = moved.shape.split_at(kept.len());
        let len: usize = reduced.iter().product();
        Array::new(shape, (0..shape.iter().product()).map(|at| f(&moved.data[at * len..][..len])).collect())
    }

    /// Replaces each lane along `axis` by another of its length.
    pub fn map_lanes<U: Copy>(&self, axis: usize, f: impl Fn(&[T]) -> Vec<U>) -> Array<U> {
        let mut swap: Vec<_> = (0..self.shape.len()).collect();
        swap.swap(axis, self.shape.len() - 1);
        let moved = self.permute(&swap);
        let lanes: Vec<_> = moved.data.chunks(self.shape[axis].max(1)).map(f).collect();
        Array::new(&moved.shape, lanes.concat()).permute(&swap)
    }

    /// Combines `values` into the elements at `positions`, in row-major order.
    pub fn updated(&self, positions: &Array<usize>, values: &Self, f: impl Fn(T, T) -> T) -> Self {
        let mut result = self.clone();
        let data = &mut result.data[..];
        for (&at, &value) in positions.data.iter().zip(&values.broadcast(&positions.shape).data) {
            data[at] = f(data[at], value);
        }
        result
    }
}

impl<T: Element> Array<T> {
    pub fn of<S: Shape>(tensor: &Tensor<T, S>) -> Self {
        Self::new(tensor.shape().as_ref(), tensor.to_vec())
    }

    pub fn dense<const R: usize>(&self) -> Tensor<T, <[usize; R] as IntoShape>::Shape>
    where
        [usize; R]: IntoShape,
    {
        Tensor::from_vec(<[usize; R]>::try_from(&self.shape[..]).unwrap(), self.data.clone()).unwrap()
    }
}

impl<T: Copy + Debug> Array<T> {
    #[track_caller]
    pub fn assert_matches<U: Copy + Debug>(&self, want: &Array<U>, agree: impl Fn(T, U) -> bool) {
        assert_eq!(self.shape, want.shape, "the shape");
        if let Some(at) = self.data.iter().zip(&want.data).position(|(&got, &want)| !agree(got, want)) {
            let (got, wanted) = (self.data[at], want.data[at]);
            panic!("element {at} of shape {:?} is {got:?}, not {wanted:?}", self.shape);
        }
    }

    /// NaN equals NaN.
    #[track_caller]
    pub fn assert_equals(&self, want: &Self)
    where
        T: PartialOrd,
    {
        if self.shape != want.shape || self.data != want.data {
            let is_nan = |x: T| x.partial_cmp(&x).is_none();
            self.assert_matches(want, |got, want| got == want || is_nan(got) && is_nan(want));
        }
    }
}

#[track_caller]
pub fn assert_same<T: Element + PartialOrd, S: Shape>(got: Tensor<T, S>, want: &Array<T>) {
    Array::of(&got).assert_equals(want);
}

/// `tolerance` is relative, and absolute below 1.
#[track_caller]
pub fn assert_close<T: Element + Into<f64>, S: Shape>(got: Tensor<T, S>, want: &Array<f64>, tolerance: f64) {
    Array::of(&got).assert_matches(want, |got, want| {
        let got: f64 = got.into();
        (got - want).abs() <= tolerance * want.abs().max(1.0) || got.is_nan() && want.is_nan()
    });
}
