//! What a call costs before its loop starts.

use harness::Row;

use crate::arithmetic::mul_add;

pub fn call_rows() -> Vec<Row> {
    vec![Row::new("mul_add_tiny", 1.0 / 3.0, |bench| mul_add(bench, 16)).label("`a * b + c`, 16")]
}

#[cfg(feature = "ndarray")]
pub fn interop_rows() -> Vec<Row> {
    use harness::{Bench, Vector};
    use tensor_expr::tensor_expr;

    fn ndarray_operands(mut bench: Bench, len: usize) -> harness::Outcome {
        let [a, b, c] = [(); 3].map(|()| bench.floats([len]));
        let [p, q, r] = [&a, &b, &c].map(crate::arrays::array);
        bench
            .contest(Vector::<f32>::zeros([len]))
            .ours(|out| tensor_expr!(out = p * q + r))
            .baseline(|out| tensor_expr!(out = a * b + c))
            .run()
    }

    let row = |len: usize| {
        Row::new(format!("ndarray_{len}"), 0.9, move |bench| ndarray_operands(bench, len))
            .label(format!("`a * b + c` on ndarray views, {len}"))
    };
    vec![row(4096), row(1 << 20)]
}
