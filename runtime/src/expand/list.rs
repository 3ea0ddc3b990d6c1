//! A flat list of scalars, such as `[0.5, w, h]`, and its type.

use smallvec::SmallVec;

use super::held::{Held, held};
use super::source::{Arg, Source, natural_pattern, number};
use crate::element::{
    AnyElement, Constant, DType, DefaultFloat, Float, FloatConstant, FloatList, IntConstant, IntList,
    Primitive, Promote, PromotesTo, Typed, With,
};
use crate::error::Result;
use crate::run::{Cx, Value};
use crate::shape::nat::N;
use crate::shape::rank::Rank;
use crate::strided::Extents;
use crate::typing::kind::Kind;
use crate::typing::rule::IsScalar;
use crate::typing::value::{self, Type};

/// The type of a list with items of the types `T` and `U`, whose natures are `Self`. One typed item types
/// the constants beside it.
#[diagnostic::on_unimplemented(
    message = "this list has a constant that does not convert to the type of its other items",
    label = "the types do not mix",
    note = "one suffix or typed item types the whole list; cast that item with `as`"
)]
pub trait Beside<T, U> {
    type Out: Promote;
}

#[diagnostic::do_not_recommend]
impl<T: Promote, U: Promote> Beside<T, U> for (Constant, Constant) {
    type Out = With<T, U>;
}

#[diagnostic::do_not_recommend]
impl<T: Promote, U: Promote> Beside<T, U> for (Typed, Typed) {
    type Out = With<T, U>;
}

#[diagnostic::do_not_recommend]
impl<T: Promote, U: PromotesTo<T::Settled>> Beside<T, U> for (Typed, Constant) {
    type Out = T;
}

#[diagnostic::do_not_recommend]
impl<T: PromotesTo<U::Settled>, U: Promote> Beside<T, U> for (Constant, Typed) {
    type Out = U;
}

impl<T: Promote, A, K: Kind> Type<T, A, K> {
    /// Adds an item to a list.
    #[inline(always)]
    pub fn item<U: Promote, B: IsScalar, L: Kind>(
        self,
        _: Type<U, B, L>,
    ) -> Type<<(T::Nature, U::Nature) as Beside<T, U>>::Out, (), K::Join<L>>
    where
        (T::Nature, U::Nature): Beside<T, U>,
    {
        value::any()
    }
}

/// The type of a list whose items have this type.
pub trait Listable {
    type List: Promote;
}

impl<T: AnyElement> Listable for T {
    type List = T::With<T>;
}

impl<W: Float> Listable for DefaultFloat<W> {
    type List = Self;
}

#[cfg(feature = "complex")]
impl<W: Float> Listable for num_complex::Complex<DefaultFloat<W>> {
    type List = Self;
}

impl Listable for IntConstant {
    type List = IntList;
}

impl Listable for FloatConstant {
    type List = FloatList;
}

pub struct List<'a> {
    items: &'a [Arg<'a>],
    /// Its type where nothing else decides.
    settled: DType,
}

natural_pattern!([] List<'_>);

impl Source for List<'_> {
    fn read<'s, R: Rank>(&'s self, cx: Cx<'s>) -> Value<'s, R> {
        self.read_as(cx, None)
    }

    fn read_as<'s, R: Rank>(&'s self, cx: Cx<'s>, dtype: Option<DType>) -> Value<'s, R> {
        let dtype = dtype.unwrap_or(self.settled);
        Value::<N<1>>::settled(cx, "", dtype, filled(cx, self.items, dtype)).ranked()
    }

    fn items(&self) -> Option<&[Arg<'_>]> {
        (self.settled != DType::Bool).then_some(self.items)
    }
}

fn filled<'s>(cx: Cx<'s>, items: &[Arg<'s>], dtype: DType) -> Result<Value<'s>> {
    let numbers = items.iter().map(|&item| number(item, cx)).collect::<Result<SmallVec<[_; 8]>>>()?;
    Value::filled(cx, dtype, Extents::new(&[numbers.len()])?, &|at| numbers[at])
}

#[inline(always)]
pub fn list<'a, T: Listable, A, K>(_: Type<T, A, K>, items: &'a [Arg<'a>]) -> Held<List<'a>, T::List, A, K> {
    held(List { items, settled: <T::List as Promote>::Settled::DTYPE })
}
