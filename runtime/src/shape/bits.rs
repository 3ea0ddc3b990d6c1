//! Binary arithmetic in types, enough for the bounds and the length of a slice.
//!
//! A number is a list of bits, lowest first: 6 is `(No, (Yes, (Yes, ())))`.

/// The bit 1, or true.
#[derive(Clone, Copy, Default)]
pub struct Yes;
/// The bit 0, or false.
#[derive(Clone, Copy, Default)]
pub struct No;

pub trait Bit: Copy + Default + 'static {
    type Not: Bit;
    type And<Other: Bit>: Bit;
    type Or<Other: Bit>: Bit;
    type Xor<Other: Bit>: Bit;
    type Choose<IfYes: Bits, IfNo: Bits>: Bits;
}

impl Bit for Yes {
    type Not = No;
    type And<Other: Bit> = Other;
    type Or<Other: Bit> = Yes;
    type Xor<Other: Bit> = Other::Not;
    type Choose<IfYes: Bits, IfNo: Bits> = IfYes;
}

impl Bit for No {
    type Not = Yes;
    type And<Other: Bit> = No;
    type Or<Other: Bit> = Other;
    type Xor<Other: Bit> = Other;
    type Choose<IfYes: Bits, IfNo: Bits> = IfNo;
}

/// A number. Results have as many bits as `Self`.
pub trait Bits {
    type Low: Bit;
    type High: Bits;
    type Positive: Bit;
    type Zeroed: Bits;
    type Plus<Carry: Bit>: Bits;
    /// `Self - Other - Borrow`, wrapping.
    type Less<Other: Bits, Borrow: Bit>: Bits;
    /// Whether that subtraction wraps.
    type Below<Other: Bits, Borrow: Bit>: Bit;
    type Quotient<Divisor: Bits>: Bits;
    type Remainder<Divisor: Bits>: Bits;
}

impl Bits for () {
    type Low = No;
    type High = ();
    type Positive = No;
    type Zeroed = ();
    type Plus<Carry: Bit> = ();
    type Less<Other: Bits, Borrow: Bit> = ();
    type Below<Other: Bits, Borrow: Bit> = Borrow::Or<Other::Positive>;
    type Quotient<Divisor: Bits> = ();
    type Remainder<Divisor: Bits> = ();
}

/// The borrow out of `A - B - Borrow` on single bits.
type Borrowed<A, B, Borrow> =
    <<<A as Bit>::Not as Bit>::And<<B as Bit>::Or<Borrow>> as Bit>::Or<<B as Bit>::And<Borrow>>;
/// One step of long division: the remainder of the higher bits, with the next bit brought down.
type BroughtDown<Low, High, Divisor> = (Low, <High as Bits>::Remainder<Divisor>);
type LessDivisor<Part, Divisor> =
    <Below<Part, Divisor> as Bit>::Choose<Part, <Part as Bits>::Less<Divisor, No>>;

impl<Low: Bit, High: Bits> Bits for (Low, High) {
    type Low = Low;
    type High = High;
    type Positive = Low::Or<High::Positive>;
    type Zeroed = (No, High::Zeroed);
    type Plus<Carry: Bit> = (Low::Xor<Carry>, High::Plus<Low::And<Carry>>);
    type Less<Other: Bits, Borrow: Bit> =
        (Low::Xor<Borrow::Xor<Other::Low>>, High::Less<Other::High, Borrowed<Low, Other::Low, Borrow>>);
    type Below<Other: Bits, Borrow: Bit> = High::Below<Other::High, Borrowed<Low, Other::Low, Borrow>>;
    type Quotient<Divisor: Bits> =
        (<Below<BroughtDown<Low, High, Divisor>, Divisor> as Bit>::Not, High::Quotient<Divisor>);
    type Remainder<Divisor: Bits> = LessDivisor<BroughtDown<Low, High, Divisor>, Divisor>;
}

/// [`Yes`] if `A < B`.
pub type Below<A, B> = <A as Bits>::Below<B, No>;
/// `A - B`, or 0 if `B` is larger.
pub type Minus<A, B> = <Below<A, B> as Bit>::Choose<<A as Bits>::Zeroed, <A as Bits>::Less<B, No>>;
/// `A / B`, rounded up.
pub type DivCeil<A, B> =
    <<A as Bits>::Quotient<B> as Bits>::Plus<<<A as Bits>::Remainder<B> as Bits>::Positive>;
