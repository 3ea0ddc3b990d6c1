//! Reversed, stepped and transposed operands and targets.

use harness::{Cores, Row, hand};
use tensor_expr::tensor_expr;

use crate::square::{Square, case};

pub fn rows() -> Vec<Row> {
    let cases = [
        case("read_reversed", |out, x| tensor_expr!(out = x[:, ::-1] + 1), mirrored),
        case("write_reversed", |out, x| tensor_expr!(out[:, ::-1] = x + 1), mirrored),
        case("read_upside_down", |out, x| tensor_expr!(out = x[::-1] + 1), upside_down),
        case("write_upside_down", |out, x| tensor_expr!(out[::-1] = x + 1), upside_down),
        case("read_transposed", |out, x| tensor_expr!(out = x.T + 1), transposed),
        case("write_transposed", |out, x| tensor_expr!(out.T = x + 1), transposed),
        case(
            "both_transposed",
            |out, x| tensor_expr!(out.T = x.T + 1),
            |cores, out, x| cores.map(out, x.all, |x| x + 1.0),
        ),
        case("rotated", |out, x| tensor_expr!(out = x.T[:, ::-1] + 1), rotated),
        case(
            "read_step_2",
            |out, x| tensor_expr!(out[:, :{ x.shape()[1] / 2 }] = x[:, ::2] + 1),
            stepped::<1, 2>,
        ),
        case(
            "read_step_3",
            |out, x| tensor_expr!(out[:, :{ x.shape()[1].div_ceil(3) }] = x[:, ::3] + 1),
            stepped::<1, 3>,
        ),
        case(
            "read_step_16",
            |out, x| tensor_expr!(out[:, :{ x.shape()[1].div_ceil(16) }] = x[:, ::16] + 1),
            stepped::<1, 16>,
        ),
        case(
            "write_step_2",
            |out, x| tensor_expr!(out[:, ::2] = x[:, :{ x.shape()[1] / 2 }] + 1),
            stepped::<2, 1>,
        ),
        case(
            "write_step_3",
            |out, x| tensor_expr!(out[:, ::3] = x[:, :{ x.shape()[1].div_ceil(3) }] + 1),
            stepped::<3, 1>,
        ),
        case("both_step_2", |out, x| tensor_expr!(out[:, ::2] = x[:, ::2] + 1), stepped::<2, 2>),
        case("both_step_16", |out, x| tensor_expr!(out[:, ::16] = x[:, ::16] + 1), stepped::<16, 16>),
        case(
            "every_other_row",
            |out, x| tensor_expr!(out[::2] = x[::2] + 1),
            |cores, out, x| {
                cores.rows(out, 2 * x.side, |i, pair| Cores::One.map(pair, x.row(2 * i), |x| x + 1.0));
            },
        ),
        case(
            "short_rows",
            |out, x| tensor_expr!(out[:, :10] = x[:, :10] + 1),
            |cores, out, x| {
                cores.rows(out, x.side, |i, out| Cores::One.map(&mut out[..10], x.row(i), |x| x + 1.0));
            },
        ),
        case(
            "column",
            |out, x| tensor_expr!(out[:, 0] = x[:, 1] + 1),
            |cores, out, x| {
                cores.rows(out, x.side, |i, out| out[0] = x.row(i)[1] + 1.0);
            },
        ),
        case(
            "outer_product",
            |out, x| tensor_expr!(out = x[:, :1] * x[0]),
            |cores, out, x| {
                cores.rows(out, x.side, |i, out| {
                    let scale = x.row(i)[0];
                    Cores::One.map(out, x.row(0), |x| scale * x);
                });
            },
        ),
    ];
    cases.into_iter().flatten().collect()
}

fn mirrored(cores: Cores, out: &mut [f32], x: Square) {
    cores.rows(out, x.side, |i, out| {
        out.iter_mut().zip(x.row(i).iter().rev()).for_each(|(out, x)| *out = x + 1.0)
    });
}

fn upside_down(cores: Cores, out: &mut [f32], x: Square) {
    cores.rows(out, x.side, |i, out| Cores::One.map(out, x.row(x.side - 1 - i), |x| x + 1.0));
}

fn transposed(cores: Cores, out: &mut [f32], x: Square) {
    hand::transposed(cores, out, x.side, x.all, |_, out, x| *out = x + 1.0);
}

fn rotated(cores: Cores, out: &mut [f32], x: Square) {
    transposed(cores, out, x);
    cores.rows(out, x.side, |_, row| row.reverse());
}

fn stepped<const WRITE: usize, const READ: usize>(cores: Cores, out: &mut [f32], x: Square) {
    cores.rows(out, x.side, |i, out| {
        let (x, count) = (x.row(i), x.side / WRITE.max(READ));
        // Whole chunks are vectorised where `step_by` is not.
        for (out, x) in out.as_chunks_mut::<WRITE>().0.iter_mut().zip(x.as_chunks::<READ>().0) {
            out[0] = x[0] + 1.0;
        }
        if let (Some(out), Some(x)) = (out.get_mut(count * WRITE), x.get(count * READ)) {
            *out = x + 1.0;
        }
    });
}
