use tensor_expr::{Tensor, tensor_expr};

/// Doubles a program once for each `*`.
macro_rules! doubled {
    ([] $($program:tt)*) => { tensor_expr!($($program)*) };
    ([* $($more:tt)*] $($program:tt)*) => { doubled!([$($more)*] $($program)* $($program)*) };
}

fn main() {
    let x = Tensor::full([8], 1.0_f32);
    doubled!([* * * * * * * * * *] let y = x * 2;);
}
