//! The strided layout in which callers describe a block.

/// Where the elements of a block are. Element `(r, c)` is `r * row + c * col` elements after `ptr`.
#[derive(Clone, Copy, Debug)]
pub struct Grid {
    /// The element in the first row and column.
    pub ptr: *mut u8,
    /// The stride between rows, in elements. It has any sign, and may be 0 in a source.
    pub row: isize,
    /// The stride between columns, likewise.
    pub col: isize,
}
