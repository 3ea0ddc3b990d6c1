//! Python's slices, worked out by walking.

use super::Case;

#[derive(Debug)]
pub struct Slice {
    pub start: i64,
    pub stop: i64,
    pub step: i64,
    /// What it selects.
    pub positions: Vec<usize>,
}

impl Slice {
    fn new(case: &mut Case, size: usize, [start, stop, step]: [i64; 3]) -> Self {
        case.note(format!("slice {start}:{stop}:{step} of {size}"));
        let (size, back) = (size as i64, (step < 0) as i64);
        let bound = |n: i64| if n < 0 { n + size } else { n }.clamp(-back, size - back);
        let walk = std::iter::successors(Some(bound(start)), |at| Some(at + step));
        let positions = walk.take_while(|at| (bound(stop) - at) * step > 0).map(|at| at as usize).collect();
        Self { start, stop, step, positions }
    }

    /// Any slice. Most keep a good part of the axis, and some have bounds beyond it.
    pub fn any(case: &mut Case, size: usize) -> Self {
        let (n, step) = (size as i64, case.pick(&[1, 1, 1, -1, -1, 2, -2, 3]));
        let (low, high) = if size < 40 && case.one_in(4) {
            (case.between(-n - 2, n + 2), case.between(-n - 2, n + 2))
        } else {
            (case.pick(&[-n - 1, -n - 1, 0, n / 8]), case.pick(&[n + 1, n, n - n / 8]))
        };
        Self::new(case, size, if step < 0 { [high, low, step] } else { [low, high, step] })
    }

    /// A slice that selects exactly `len` positions.
    pub fn of_len(case: &mut Case, size: usize, len: usize) -> Self {
        if len == 0 {
            return Self::new(case, size, [0, 0, 1]);
        }
        let step = case.between(1, ((size - 1) / (len - 1).max(1)).clamp(1, 3) as i64);
        let (n, span) = (size as i64, (len as i64 - 1) * step);
        let low = case.between(0, n - 1 - span);
        let parts =
            if case.one_in(3) { [low + span, low - 1 - n, -step] } else { [low, low + span + 1, step] };
        Self::new(case, size, parts)
    }
}
