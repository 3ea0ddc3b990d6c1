//! Two registers used as one.
//!
//! A polynomial is a chain of dependent operations, longer than the CPU can look ahead. Interleaving
//! independent chains keeps its arithmetic units busy.

use super::register::Register;

/// A register of twice the width, whose halves take each step in turn.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Pair<R>(R, R);

/// Four registers used as one.
pub type Quad<R> = Pair<Pair<R>>;

macro_rules! on_both_halves {
    ($($name:ident($($arg:ident),*);)*) => {$(
        #[inline(always)]
        fn $name(&self $(, $arg: &Self)*) -> Self {
            Self(self.0.$name($(&$arg.0),*), self.1.$name($(&$arg.1),*))
        }
    )*};
}

// SAFETY: `repr(C)` puts two equal fields side by side with no padding, and each is a `Register`.
unsafe impl<R: Register> Register for Pair<R> {
    type Scalar = R::Scalar;
    type Isa = R::Isa;
    const FUSED: bool = R::FUSED;

    on_both_halves! {
        add(other); sub(other); mul(other); div(other); mul_add(factor, term); sqrt();
        at_most(limit); at_least(limit);
        lt(other); le(other); eq(other); select(yes, no);
        and(other); and_not(other); or(other); xor(other); add_bits(other); sub_bits(other);
    }

    #[inline(always)]
    fn splat(&self, value: f64) -> Self {
        let half = self.0.splat(value);
        Self(half, half)
    }

    #[inline(always)]
    fn all(&self) -> bool {
        self.0.and(&self.1).all()
    }

    #[inline(always)]
    fn shl(&self, count: u32) -> Self {
        Self(self.0.shl(count), self.1.shl(count))
    }

    #[inline(always)]
    fn shr(&self, count: u32) -> Self {
        Self(self.0.shr(count), self.1.shr(count))
    }
}
