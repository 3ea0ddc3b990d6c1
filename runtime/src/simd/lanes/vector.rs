//! Operators and conveniences over a [`Register`], so that routines read like scalar formulas.

use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Neg, Shl, Shr, Sub};

use super::register::Register;

/// A vector of floats. The bitwise operators and shifts act on each lane's bit pattern.
#[derive(Clone, Copy)]
pub struct Reals<R>(pub(super) R);

/// One truth value per lane.
#[derive(Clone, Copy)]
pub struct Mask<R>(R);

/// A vector, or an `f64` that stands for a vector of that constant.
pub trait IntoReals<R>: Copy {
    /// It as a register; `proof` shows that the CPU has the tier.
    fn register(&self, proof: &R) -> R;
}

impl<R: Register> IntoReals<R> for Reals<R> {
    #[inline(always)]
    fn register(&self, _: &R) -> R {
        self.0
    }
}

impl<R: Register> IntoReals<R> for f64 {
    #[inline(always)]
    fn register(&self, proof: &R) -> R {
        proof.splat(*self)
    }
}

macro_rules! forward {
    ($($name:ident($($arg:ident),*) -> $result:ident;)*) => {$(
        #[doc = concat!("See [`Register::", stringify!($name), "`].")]
        #[inline(always)]
        pub fn $name(self $(, $arg: impl IntoReals<R>)*) -> $result<R> {
            $result(self.0.$name($(&$arg.register(&self.0)),*))
        }
    )*};
}

impl<R: Register> Reals<R> {
    forward! {
        mul_add(factor, term) -> Reals;
        sqrt() -> Reals;
        at_most(limit) -> Reals;
        at_least(limit) -> Reals;
        and_not(other) -> Reals;
        add_bits(other) -> Reals;
        sub_bits(other) -> Reals;
        lt(other) -> Mask;
        le(other) -> Mask;
        eq(other) -> Mask;
    }

    /// The mask of `self > other`.
    #[inline(always)]
    pub fn gt(self, other: impl IntoReals<R>) -> Mask<R> {
        Mask(other.register(&self.0).lt(&self.0))
    }

    /// The mask of `self >= other`.
    #[inline(always)]
    pub fn ge(self, other: impl IntoReals<R>) -> Mask<R> {
        Mask(other.register(&self.0).le(&self.0))
    }

    /// `value` in every lane of a vector like this one.
    #[inline(always)]
    pub fn splat(self, value: f64) -> Self {
        Self(self.0.splat(value))
    }

    /// The magnitude.
    #[inline(always)]
    pub fn abs(self) -> Self {
        self.and_not(-0.0)
    }

    /// Zero with the sign of `self`: `|` or `^` puts that sign on another value.
    #[inline(always)]
    pub fn sign_bit(self) -> Self {
        self & -0.0
    }

    /// The lanes as scalars.
    #[inline(always)]
    pub fn as_mut_slice(&mut self) -> &mut [R::Scalar] {
        // SAFETY: a register is `WIDTH` scalars, valid with any bits (`Register` invariant 1).
        unsafe { std::slice::from_raw_parts_mut((&raw mut self.0).cast(), R::WIDTH) }
    }
}

impl<R: Register> Mask<R> {
    forward! {
        select(yes, no) -> Reals;
    }

    /// `value` where the mask is set, else +0. Cheaper than `select`.
    #[inline(always)]
    pub fn keep(self, value: impl IntoReals<R>) -> Reals<R> {
        Reals(self.0.and(&value.register(&self.0)))
    }

    /// Set where `self` is and `other` is not.
    #[inline(always)]
    pub fn unless(self, other: Self) -> Self {
        Self(self.0.and_not(&other.0))
    }

    /// Whether every lane is set.
    #[inline(always)]
    pub fn all(self) -> bool {
        self.0.all()
    }
}

macro_rules! operators {
    ($($trait:ident::$method:ident => $operation:ident),*) => {$(
        impl<R: Register, Rhs: IntoReals<R>> $trait<Rhs> for Reals<R> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Rhs) -> Self {
                Self(self.0.$operation(&other.register(&self.0)))
            }
        }

        impl<R: Register> $trait<Reals<R>> for f64 {
            type Output = Reals<R>;

            #[inline(always)]
            fn $method(self, other: Reals<R>) -> Reals<R> {
                Reals(other.0.splat(self).$operation(&other.0))
            }
        }
    )*};
}

operators!(Add::add => add, Sub::sub => sub, Mul::mul => mul, Div::div => div);
operators!(BitAnd::bitand => and, BitOr::bitor => or, BitXor::bitxor => xor);

impl<R: Register> Neg for Reals<R> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        self ^ -0.0
    }
}

impl<R: Register> Shl<u32> for Reals<R> {
    type Output = Self;

    #[inline(always)]
    fn shl(self, count: u32) -> Self {
        Self(self.0.shl(count))
    }
}

impl<R: Register> Shr<u32> for Reals<R> {
    type Output = Self;

    #[inline(always)]
    fn shr(self, count: u32) -> Self {
        Self(self.0.shr(count))
    }
}

impl<R: Register> BitAnd for Mask<R> {
    type Output = Self;

    #[inline(always)]
    fn bitand(self, other: Self) -> Self {
        Self(self.0.and(&other.0))
    }
}

impl<R: Register> BitOr for Mask<R> {
    type Output = Self;

    #[inline(always)]
    fn bitor(self, other: Self) -> Self {
        Self(self.0.or(&other.0))
    }
}
