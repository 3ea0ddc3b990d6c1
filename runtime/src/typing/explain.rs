//! The text of `explain!`: the macro's list of stages, with the types that rustc inferred.

use std::fmt::Write;
use std::marker::PhantomData;

use super::kind::Kind;
use super::value::Type;
use crate::element::{Constancy, Promote};
use crate::shape::{Shape, ToShape};

/// A type that is inferred from code that never runs.
pub struct Described<T, A, K>(PhantomData<Type<T, A, K>>);

impl<T, A, K> Described<T, A, K> {
    pub const UNKNOWN: Self = Self(PhantomData);

    pub fn is(&self, _: Type<T, A, K>) {}

    pub fn text(&self) -> String
    where
        T: Promote<Nature: Constancy>,
        A: ToShape,
        K: Kind,
    {
        let element = std::any::type_name::<T::Settled>().rsplit("::").next().unwrap_or_default();
        let axes: Vec<_> =
            A::Shape::STATIC.iter().map(|size| size.map_or("_".into(), |n| n.to_string())).collect();
        match (T::Nature::IS_CONSTANT, K::BATCHED) {
            (true, _) => format!("constant, as {element}"),
            (_, true) => format!("batch of {element}[{}]", axes.join(", ")),
            _ => format!("{element}[{}]", axes.join(", ")),
        }
    }
}

/// One line for each stage: its role, its text and its type.
pub fn explanation(stages: &[(&str, &str, String)]) -> String {
    let width = stages.iter().map(|(role, ..)| role.len()).max().unwrap_or(0);
    stages.iter().enumerate().fold(String::new(), |mut text, (at, (role, source, ty))| {
        _ = writeln!(text, "{:>2}. {role:width$}  {source} -> {ty}", at + 1);
        text
    })
}
