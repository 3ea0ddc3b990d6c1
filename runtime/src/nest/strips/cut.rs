//! Cuts a block into strips.

/// Some rows and columns in one plane and one lane.
#[derive(Clone, Copy)]
pub(super) struct Strip {
    pub plane: usize,
    pub lane: usize,
    pub row: usize,
    pub col: usize,
    pub rows: usize,
    pub cols: usize,
    /// Whether its values lie column by column.
    pub is_turned: bool,
}

/// Cuts a box into strips, with the lanes innermost and the planes outermost.
pub(super) struct Strips {
    strip: Strip,
    /// The planes, the rows, the columns and the lanes.
    all: [usize; 4],
    /// The rows and the columns of a whole strip.
    most: [usize; 2],
}

impl Strips {
    #[inline(always)]
    pub fn new(all: [usize; 4], most: [usize; 2]) -> Self {
        Self {
            strip: Strip { plane: 0, lane: 0, row: 0, col: 0, rows: 0, cols: 0, is_turned: false },
            all,
            most,
        }
    }

    pub fn next(&mut self) -> Option<&Strip> {
        let (strip, [planes, rows, cols, lanes]) = (&mut self.strip, self.all);
        if strip.rows > 0 {
            strip.lane += 1;
        }
        if strip.lane == lanes {
            (strip.lane, strip.col) = (0, strip.col + strip.cols);
        }
        if strip.col == cols {
            (strip.col, strip.row) = (0, strip.row + strip.rows);
        }
        if strip.row == rows {
            (strip.row, strip.plane) = (0, strip.plane + 1);
        }
        (strip.rows, strip.cols) = (self.most[0].min(rows - strip.row), self.most[1].min(cols - strip.col));
        if strip.plane < planes { Some(strip) } else { None }
    }
}
