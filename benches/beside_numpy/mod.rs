//! Rows that make a new result from some `Inputs`, which `rivals/library.py` sets beside NumPy.

/// A row has its name, the inputs that it takes, its program, and perhaps a baseline with the speed to reach.
macro_rules! rows {
    ($n:expr; $($name:ident($($input:ident),*) { $($program:tt)* } $($aim:literal of $baseline:expr)?;)*) => {
        [$(Row::new(stringify!($name), 1.0 $(* $aim)?, move |mut bench| {
            let Inputs { $($input,)* .. } = &Inputs::draw(&mut bench, $n);
            let contest = bench.contest(None).tolerance(1e-4).ours(|out| beside_numpy::renew(out, || tensor_expr!($($program)*)));
            contest$(.baseline(|out| beside_numpy::renew(out, || $baseline)))?.run()
        })
        .label(stringify!($($program)*))),*]
    };
}

/// Frees the last result before it makes the next, as Python does in a timed loop.
pub fn renew<Out>(out: &mut Option<Out>, make: impl FnOnce() -> Out) {
    *out = None;
    *out = Some(make());
}
