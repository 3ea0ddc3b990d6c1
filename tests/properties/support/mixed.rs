//! The operands of the generated `f64` programs.

use super::Case;

pub struct Mixed {
    pub n: usize,
    pub dt: f64,
    pub x: Vec<f64>,
    pub i: Vec<i32>,
    pub b: Vec<u8>,
    pub m: Vec<bool>,
}

impl Mixed {
    /// Some for the guard, and some for the tiles.
    pub fn cases(number: u64) -> [Self; 2] {
        let mut case = Case::new(number);
        [1 + case.below(40), 66_000 + case.below(9000)].map(|n| Self {
            n,
            dt: case.between(1, 1000) as f64 / 1001.0,
            x: (0..n).map(|_| case.between(-3000, 3000) as f64 / 997.0).collect(),
            i: (0..n).map(|_| case.between(-9, 9) as i32).collect(),
            b: (0..n).map(|_| case.below(256) as u8).collect(),
            m: (0..n).map(|_| case.one_in(2)).collect(),
        })
    }
}
