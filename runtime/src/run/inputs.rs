//! The inputs of a nest, each with the rank of its type, and what the guard reads from each.
//!
//! Every function here is given a constant form, so only a few comparisons of it are left once it is inlined. They are
//! generic over ranks alone, which spares the compiler a copy for each statement.

use super::value::Value;
use crate::nest::{Expect, Form, Walk, each_arity};
use crate::routine::Track;
use crate::shape::rank::Rank;
use crate::strided::{MAX_RANK, Sizes, each_slot};

/// The addresses of the lowest and the highest element.
pub(super) type Span = (usize, usize);

/// A tuple of values. Number `k` is the operand `1 + k` of a form.
pub trait Inputs<'a>: Copy {
    const COUNT: usize;
    /// A bit for each that has no axis.
    const SCALARS: u32;

    /// Whether each [suits](Value::suits).
    fn suit(&self, form: &Form, sizes: &mut Sizes, must_be_apart: bool) -> bool;
    /// A bit for each operand that is of the target and reaches into `span`.
    fn overlaps(&self, form: &Form, span: Span) -> u32;
    /// Whether the rows of each go on where its columns end.
    fn continue_after(&self, form: &Form, cols: usize) -> bool;
    /// Whether each [joins](Value::joins) those loops.
    fn join(&self, form: &Form, loops: u8, sizes: &Sizes) -> bool;
    fn tracks(&self, form: &Form, out: Track) -> impl AsMut<[Track]>;
    fn walks(&self, form: &Form, out: Walk) -> impl AsMut<[Walk]>;
    /// Number `k`, which has that rank.
    fn get<R: Rank>(&self, k: usize) -> Value<'a, R>;
    /// As the adapter takes them.
    fn erase(&mut self) -> impl AsMut<[Value<'a>]> + use<'a, Self>;

    /// The same from a copy, so that the direct way can keep them in registers.
    #[inline(always)]
    fn untyped(&self) -> impl AsMut<[Value<'a>]> + use<'a, Self> {
        { *self }.erase()
    }
}

macro_rules! inputs {
    ($($Own:ident $k:tt)*) => {
        #[allow(unused_variables, reason = "a formula may have no input")]
        impl<'a, $($Own: Rank),*> Inputs<'a> for ($(Value<'a, $Own>,)*) {
            const COUNT: usize = <[usize]>::len(&[$($k),*]);
            const SCALARS: u32 = 0 $(| (($Own::SLOTS == 0) as u32) << $k)*;

            #[inline(always)]
            fn suit(&self, form: &Form, sizes: &mut Sizes, must_be_apart: bool) -> bool {
                true $(& self.$k.suits(form, &form.operands[1 + $k], sizes, must_be_apart))*
            }

            #[inline(always)]
            fn overlaps(&self, form: &Form, span: Span) -> u32 {
                0 $(| (self.$k.reaches(&form.operands[1 + $k], span) as u32) << (1 + $k))*
            }

            #[inline(always)]
            fn continue_after(&self, form: &Form, cols: usize) -> bool {
                true $(& self.$k.track(&form.operands[1 + $k]).continues(cols))*
            }

            #[inline(always)]
            fn join(&self, form: &Form, loops: u8, sizes: &Sizes) -> bool {
                true $(& self.$k.joins(form, &form.operands[1 + $k], loops, sizes))*
            }

            #[inline(always)]
            fn tracks(&self, form: &Form, out: Track) -> impl AsMut<[Track]> {
                [out, $(self.$k.track(&form.operands[1 + $k])),*]
            }

            #[inline(always)]
            fn walks(&self, form: &Form, out: Walk) -> impl AsMut<[Walk]> {
                [out, $(self.$k.walk_in(&form.operands[1 + $k])),*]
            }

            #[inline(always)]
            fn get<R: Rank>(&self, k: usize) -> Value<'a, R> {
                match k {
                    $($k => self.$k.ranked(),)*
                    _ => panic!("a formula reads an input that it lacks"),
                }
            }

            #[inline(never)]
            fn erase(&mut self) -> impl AsMut<[Value<'a>]> + use<'a, $($Own),*> {
                [$(self.$k.untyped()),*]
            }
        }
    };
}
each_arity!(inputs);

impl<R: Rank> Value<'_, R> {
    /// Whether it is in memory, has no names to check, and has the expected type, extents and steps. It sets the
    /// `sizes` that it is the first to have.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn suits(&self, form: &Form, expect: &Expect, sizes: &mut Sizes, must_be_apart: bool) -> bool {
        let Some(dtype) = expect.dtype else { return true };
        let mut suits = self.deferred.is_none()
            & self.layout.is_none()
            & (self.dtype as u8 == dtype as u8)
            & (!must_be_apart | expect.of_target | self.target_of.is_none());
        each_slot!(own in R::SLOTS => {
            let (size, slot) = (self.size(own), if own < expect.shifted { own.saturating_sub(1) } else { own });
            let known = if expect.leads.has(slot) { size } else { sizes[slot] };
            sizes[slot] = known;
            suits &= size == if expect.varies.has(slot) { known } else { 1 };
        });
        suits
            & (self.steps(expect.along[1], expect.col) | (sizes[form.col()] == 1))
            & self.steps(expect.along[2], expect.lane)
            & (expect.taps.is_none() | self.steps(expect.along[0], Some(1)))
    }

    /// Whether it has the `step`, if one is expected, along one of [`Expect::along`]. A value with fewer axes than its
    /// pattern has the stride 0 along the others.
    #[inline(always)]
    fn steps(&self, slot: usize, step: Option<isize>) -> bool {
        let stride = self.stride(slot);
        (if let Some(step) = step { step == stride } else { true }) | (slot == MAX_RANK)
    }

    #[inline(always)]
    fn start(&self, expect: &Expect) -> *mut u8 {
        self.base.wrapping_offset(self.offset.wrapping_mul(expect.size as isize))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn span(&self, expect: &Expect) -> Span {
        let (mut low, mut high) = (self.start(expect).addr(), self.start(expect).addr());
        each_slot!(slot in R::SLOTS => {
            let reach = (self.size(slot) as isize - 1).wrapping_mul(self.stride(slot)).wrapping_mul(expect.size as isize);
            let back = reach & reach >> (isize::BITS - 1);
            (low, high) = (low.wrapping_add_signed(back), high.wrapping_add_signed(reach ^ back));
        });
        (low, high)
    }

    #[inline(always)]
    fn reaches(&self, expect: &Expect, theirs: Span) -> bool {
        expect.of_target && {
            let ours = self.span(expect);
            self.target_of.is_some() & (ours.1 >= theirs.0) & (theirs.1 >= ours.0)
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn track(&self, expect: &Expect) -> Track {
        Track {
            ptr: self.start(expect),
            row: self.stride(expect.along[0]),
            col: if let Some(step) = expect.col { step } else { self.stride(expect.along[1]) },
            // Only a nest reads this, and only where it expects no step.
            lane: self.stride(expect.along[2]),
            plane: self.stride(expect.along[3]),
            planes: 1,
        }
    }

    /// Whether each of the loops whose bits are set goes on where the one before it ends.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn joins(&self, form: &Form, expect: &Expect, loops: u8, sizes: &Sizes) -> bool {
        let (mut inner, mut joins) = (form.order[loops.trailing_zeros() as usize], true);
        each_slot!(own in MAX_RANK => if (loops & (loops - 1)) >> own & 1 == 1 {
            let inner = std::mem::replace(&mut inner, form.order[own]);
            // The nest takes the expected step along the columns, which a single one need not have.
            let step = if inner == form.col() { self.track(expect).col } else { self.stride(expect.own(inner)) };
            let end = step.wrapping_mul(sizes[inner] as isize);
            joins &= self.stride(expect.own(form.order[own])) == end;
        });
        joins
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn walk_in(&self, expect: &Expect) -> Walk {
        let mut strides = [0; MAX_RANK];
        each_slot!(slot in MAX_RANK => strides[slot] = self.stride(expect.own(slot)));
        Walk { ptr: self.start(expect), size: expect.size, strides }
    }
}
