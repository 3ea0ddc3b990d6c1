//! Literals as types, so that loops are compiled with them, and `cargo check` refuses an integer that does not fit.

use std::marker::PhantomData;

use super::{Float, Number};

/// The literal `VALUE`. The macro supplies its `Magnitude`, since rustc cannot compare const parameters.
pub struct Lit<const VALUE: i128, Magnitude>(PhantomData<Magnitude>);

/// The float literal with these bits.
pub struct FloatLit<const BITS: u64>;

/// The literals that a formula stands for: none `()`, one [`Lit`] or [`FloatLit`], or a list's extremes as a pair.
pub trait Literals: 'static {
    /// The value, if it is one literal.
    const VALUE: Option<Number> = None;
}

impl Literals for () {}
impl<Low: Literals, High: Literals> Literals for (Low, High) {}
impl<const VALUE: i128, Magnitude: 'static> Literals for Lit<VALUE, Magnitude> {
    const VALUE: Option<Number> = Some(Number::Int(VALUE));
}
impl<const BITS: u64> Literals for FloatLit<BITS> {
    const VALUE: Option<Number> = Some(Number::Float(f64::from_bits(BITS)));
}

/// These literals can be converted to `T`.
pub trait FitIn<T> {}

impl<T> FitIn<T> for () {}
impl<T, const BITS: u64> FitIn<T> for FloatLit<BITS> {}
impl<T, Low: FitIn<T>, High: FitIn<T>> FitIn<T> for (Low, High) {}
impl<T, const VALUE: i128, Magnitude: Within<T, VALUE>> FitIn<T> for Lit<VALUE, Magnitude> {}

/// `T` holds every literal of this magnitude. `VALUE` is there for the message.
#[diagnostic::on_unimplemented(
    message = "the literal {VALUE} does not fit in `{T}`",
    label = "out of range for `{T}`",
    note = "a literal takes the type of its operation or target; a suffix or a cast chooses another"
)]
pub trait Within<T, const VALUE: i128> {}

macro_rules! magnitudes {
    ($($name:ident: $($t:ty)*, $($storage:ident)*;)*) => {
        /// Each class holds the literals that need that many bits: `P` for positive, `N` for negative ones.
        pub mod magnitude {
            $(pub enum $name {})*
        }
        $(
            #[diagnostic::do_not_recommend]
            impl<T: Float, const VALUE: i128> Within<T, VALUE> for magnitude::$name {}
            #[cfg(feature = "complex")]
            #[diagnostic::do_not_recommend]
            impl<T, const VALUE: i128> Within<num_complex::Complex<T>, VALUE> for magnitude::$name {}
            $(
                #[diagnostic::do_not_recommend]
                impl<const VALUE: i128> Within<$t, VALUE> for magnitude::$name {}
            )*
            $(
                #[cfg(feature = "half")]
                #[diagnostic::do_not_recommend]
                impl<const VALUE: i128> Within<half::$storage, VALUE> for magnitude::$name {}
            )*
        )*
    };
}

// `bool` is listed because an assignment to it is refused by another rule, and one error is enough.
// The largest `f16`, 65504, lies inside a class. What passes it there is refused at run time.
magnitudes! {
    P7: bool i128 u64 usize i64 isize u32 i32 u16 i16 u8 i8, f16 bf16;
    P8: bool i128 u64 usize i64 isize u32 i32 u16 i16 u8, f16 bf16;
    P15: bool i128 u64 usize i64 isize u32 i32 u16 i16, f16 bf16;
    P16: bool i128 u64 usize i64 isize u32 i32 u16, f16 bf16;
    P31: bool i128 u64 usize i64 isize u32 i32, bf16;
    P32: bool i128 u64 usize i64 isize u32, bf16;
    P63: bool i128 u64 usize i64 isize, bf16;
    P64: bool i128 u64 usize, bf16;
    N8: bool i128 i64 isize i32 i16 i8, f16 bf16;
    N16: bool i128 i64 isize i32 i16, f16 bf16;
    N32: bool i128 i64 isize i32, f16 bf16;
    N64: bool i128 i64 isize, bf16;
    Huge: bool i128, bf16;
}
