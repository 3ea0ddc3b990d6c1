//! The rows of a sweep over square matrices.

use harness::{Cores, Matrix, Row};

use crate::row::row;

/// One in cache, one far outside it, and one whose columns all fall in the same cache sets.
const SIDES: [usize; 3] = [100, 2000, 1024];

/// An input and its extent, for hand loops.
#[derive(Clone, Copy)]
pub struct Square<'a> {
    pub all: &'a [f32],
    pub side: usize,
}

impl<'a> Square<'a> {
    pub fn row(self, i: usize) -> &'a [f32] {
        &self.all[i * self.side..][..self.side]
    }
}

/// A row for each size. `ours` and `hand` update `out`, which starts random, and may read `x`.
pub fn case(name: &str, ours: fn(&mut Matrix, &Matrix), hand: fn(Cores, &mut [f32], Square)) -> [Row; 3] {
    SIDES.map(|side| {
        row(format!("{name}_{side}"), move |mut bench| {
            let [start, x] = [(); 2].map(|()| bench.floats([side, side]));
            let square = Square { all: x.as_slice(), side };
            bench
                .contest(start)
                .ours(|out| ours(out, &x))
                .hand(|out, cores| hand(cores, out.as_mut_slice(), square))
                .run()
        })
    })
}
