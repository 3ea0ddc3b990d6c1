//! Axis names, such as "HWC".

use super::MAX_RANK;
use crate::error::{Result, ensure, error};

/// One ASCII letter for each axis, or none at all. Zeros follow them.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
#[repr(align(8))]
pub struct Layout([u8; 8]);

impl Layout {
    pub const NONE: Self = Self([0; 8]);

    /// Parses the layout of a tensor with `rank` axes. The empty string is no layout.
    pub fn new(text: &str, rank: usize) -> Result<Self> {
        ensure!(
            text.bytes().all(|b| b.is_ascii_alphabetic()),
            Layout,
            "layout {text:?} must be ASCII letters"
        );
        let len = text.len();
        ensure!(len == rank || len == 0, Layout, "layout {text:?} names {len} axes, but there are {rank}");
        Ok(Self::of_names(text.bytes().map(Some)))
    }

    /// The layout with these names, or none if one of them is missing or is not a letter.
    pub fn of_names(names: impl IntoIterator<Item = Option<u8>>) -> Self {
        let mut layout = Self::NONE;
        for (place, name) in layout.0[..MAX_RANK].iter_mut().zip(names) {
            let Some(name) = name.filter(u8::is_ascii_alphabetic) else { return Self::NONE };
            *place = name;
        }
        layout
    }

    #[inline(always)]
    pub fn is_none(&self) -> bool {
        u64::from_ne_bytes(self.0) == 0
    }

    #[inline]
    fn len(&self) -> usize {
        self.0.len() - u64::from_le_bytes(self.0).leading_zeros() as usize / 8
    }

    pub fn as_str(&self) -> &str {
        std::str::from_utf8(&self.0[..self.len()]).expect("names are ASCII")
    }

    #[inline]
    pub fn name(&self, axis: usize) -> Option<u8> {
        self.0[..self.len()].get(axis).copied()
    }

    /// Without the name of axis 0.
    #[inline(always)]
    pub fn inner(self) -> Self {
        Self((u64::from_le_bytes(self.0) >> 8).to_le_bytes())
    }

    /// The one axis that has this name.
    pub fn axis_named(&self, name: char) -> Result<usize> {
        let text = self.as_str();
        match text.find(name) {
            Some(axis) if text.rfind(name) == Some(axis) => Ok(axis),
            Some(_) => Err(error!(Layout, "layout {text:?} has more than one axis named '{name}'")),
            None if self.is_none() => {
                Err(error!(Layout, "there is no layout in which to find axis '{name}'"))
            }
            None => Err(error!(Layout, "layout {text:?} has no axis named '{name}'")),
        }
    }

    /// The longer of two layouts, one of which must end with the other.
    #[inline(always)]
    pub fn merge(self, other: Self) -> Result<Self> {
        if self.is_none() { Ok(other) } else { self.merge_names(other) }
    }

    fn merge_names(self, other: Self) -> Result<Self> {
        let (long, short) = if self.len() >= other.len() { (self, other) } else { (other, self) };
        let fits = short.is_none() || long == short || long.as_str().ends_with(short.as_str());
        ensure!(fits, Layout, "layouts {:?} and {:?} conflict", self.as_str(), other.as_str());
        Ok(long)
    }

    /// This layout if it names `rank` axes, else none.
    #[inline]
    pub fn covering(self, rank: usize) -> Self {
        if self.len() == rank { self } else { Self::NONE }
    }
}
