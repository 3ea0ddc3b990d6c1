//! Prints a tensor as NumPy does: nested brackets, aligned columns, and the middle of a large one left out.

use std::fmt::{self, Formatter};

use super::View;
use crate::element::AnyElement;
use crate::shape::Shape;

/// A tensor with more elements than this is abridged.
const FULL: usize = 1000;
/// How many positions an abridged axis shows at each end.
const EDGE: usize = 3;

pub fn elements<T: AnyElement, S: Shape>(f: &mut Formatter<'_>, view: View<'_, T, S>) -> fmt::Result {
    if view.raw.len() == 0 {
        return f.write_str("[]");
    }
    let precision = f.precision();
    let cell = |position: &[usize]| {
        let mut index = S::Index::default();
        index.as_mut().copy_from_slice(position);
        let value = view.element(index);
        // `Debug` keeps the point in 1.0, and uses an exponent for extreme floats.
        match precision.filter(|_| T::DTYPE.is_inexact()) {
            Some(digits) => format!("{value:.digits$}"),
            None if T::DTYPE.is_complex() => format!("{value}"),
            None => format!("{value:?}"),
        }
    };
    let table = Table { extents: view.raw.extents.as_ref(), abridged: view.raw.len() > FULL, cell: &cell };
    let mut width = 0;
    table.write(&mut Vec::new(), &mut |text, is_cell| {
        width = width.max(if is_cell { text.len() } else { 0 });
        Ok(())
    })?;
    table.write(&mut Vec::new(), &mut |text, is_cell| {
        if is_cell { write!(f, "{text:>width$}") } else { f.write_str(text) }
    })
}

pub fn described<T: AnyElement, S: Shape>(f: &mut Formatter<'_>, view: View<'_, T, S>) -> fmt::Result {
    elements(f, view)?;
    let name = std::any::type_name::<T>().rsplit("::").next().unwrap_or_default();
    f.write_str(", ")?;
    description(f, view.raw.extents.as_ref(), &name, view.raw.layout.as_str())
}

pub fn description(
    f: &mut Formatter<'_>,
    shape: &[usize],
    element: &dyn fmt::Display,
    layout: &str,
) -> fmt::Result {
    write!(f, "shape={shape:?}, type={element}")?;
    if layout.is_empty() { Ok(()) } else { write!(f, ", layout={layout:?}") }
}

struct Table<'a> {
    extents: &'a [usize],
    abridged: bool,
    cell: &'a dyn Fn(&[usize]) -> String,
}

impl Table<'_> {
    /// Gives `emit` each piece of the text for the part at `position`, and says whether it is an element.
    fn write(
        &self,
        position: &mut Vec<usize>,
        emit: &mut dyn FnMut(&str, bool) -> fmt::Result,
    ) -> fmt::Result {
        let depth = position.len();
        let Some(&size) = self.extents.get(depth) else { return emit(&(self.cell)(position), true) };
        let gap = match self.extents.len() - depth - 1 {
            0 => ", ".to_owned(),
            below => format!(",{}{}", "\n".repeat(below), " ".repeat(depth + 1)),
        };
        let (head, tail) = if self.abridged && size > 2 * EDGE { (EDGE, size - EDGE) } else { (size, size) };
        emit("[", false)?;
        for at in (0..head).chain(tail..size) {
            if at > 0 {
                emit(&gap, false)?;
            }
            if at == tail {
                emit(&format!("...{gap}"), false)?;
            }
            position.push(at);
            self.write(position, emit)?;
            position.pop();
        }
        emit("]", false)
    }
}
