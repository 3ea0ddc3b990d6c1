//! Statements that read their own target. Each can be repeated without overflow or subnormal numbers.

use harness::{Cores, Row, hand};
use tensor_expr::tensor_expr;

use crate::square::{Square, case};

pub fn rows() -> Vec<Row> {
    let cases = [
        case(
            "fill",
            |out, _| tensor_expr!(out = 1.5),
            |cores, out, _| cores.parts(out, 1, |_, part| part.fill(1.5)),
        ),
        case(
            "copy",
            |out, x| tensor_expr!(out = x),
            |cores, out, x| {
                cores.parts(out, 1, |first, part| part.copy_from_slice(&x.all[first..][..part.len()]));
            },
        ),
        case(
            "add_scalar",
            |out, _| tensor_expr!(out += 1),
            |cores, out, _| each(cores, out, |out| out + 1.0),
        ),
        case(
            "add",
            |out, x| tensor_expr!(out += x),
            |cores, out, x| cores.update(out, x.all, |out, x| *out += x),
        ),
        case(
            "decay",
            |out, x| tensor_expr!(out = out * 0.9 + x),
            |cores, out, x| cores.update(out, x.all, |out, x| *out = *out * 0.9 + x),
        ),
        case(
            "relu",
            |out, _| tensor_expr!(out = max(out, 0)),
            |cores, out, _| each(cores, out, |out| hand::larger(out, 0.0)),
        ),
        case("cos", |out, _| tensor_expr!(out = cos(out)), |cores, out, _| each(cores, out, f32::cos)),
        case(
            "own_mask",
            |out, _| tensor_expr!(out[out < 0] = -1),
            |cores, out, _| each(cores, out, |out| if out < 0.0 { -1.0 } else { out }),
        ),
        case(
            "add_row",
            |out, x| tensor_expr!(out += x[0]),
            |cores, out, x| cores.rows(out, x.side, |_, out| hand::add_to(out, x.row(0))),
        ),
        case(
            "add_transposed",
            |out, x| tensor_expr!(out += x.T),
            |cores, out, x| hand::transposed(cores, out, x.side, x.all, |_, out, x| *out += x),
        ),
        case(
            "add_stepped",
            |out, _| tensor_expr!(out[:, ::2] += 1),
            |cores, out, _| {
                cores.parts(out.as_chunks_mut::<2>().0, 1, |_, pairs| {
                    pairs.iter_mut().for_each(|pair| pair[0] += 1.0)
                });
            },
        ),
        case(
            "shift_down",
            |out, _| tensor_expr!(out[1:] = out[:-1]),
            |_, out, x| out.copy_within(..out.len() - x.side, x.side),
        ),
        case(
            "shift_right",
            |out, _| tensor_expr!(out[:, 1:] = out[:, :-1]),
            |cores, out, x| cores.rows(out, x.side, |_, row| row.copy_within(..x.side - 1, 1)),
        ),
        case("blend_next", |out, _| tensor_expr!(out[:-1] = 0.5 * (out[:-1] + out[1:])), blend_next),
        case(
            "other_half",
            |out, _| tensor_expr!(out[::2] += out[1::2]),
            |cores, out, x| {
                cores.rows(out, 2 * x.side, |_, pair| {
                    let (even, odd) = pair.split_at_mut(x.side);
                    hand::add_to(even, odd);
                });
            },
        ),
        case(
            "mirror",
            |out, _| tensor_expr!(out = out[:, ::-1]),
            |cores, out, x| cores.rows(out, x.side, |_, row| row.reverse()),
        ),
        case(
            "transpose",
            |out, _| tensor_expr!(out = out.T),
            |cores, out, x| {
                let copy = out.to_vec();
                hand::transposed(cores, out, x.side, &copy, |_, out, x| *out = x);
            },
        ),
        case(
            "centre_rows",
            |out, _| tensor_expr!(out -= mean(out, axis = -1, keepdims = true)),
            |cores, out, x| {
                cores.rows(out, x.side, |_, row| {
                    let mean = hand::sum(row) / x.side as f32;
                    each(Cores::One, row, |x| x - mean);
                });
            },
        ),
    ];
    cases.into_iter().flatten().collect()
}

#[inline(always)]
fn each(cores: Cores, out: &mut [f32], function: impl Fn(f32) -> f32 + Sync) {
    cores.parts(out, 1, |_, part| part.iter_mut().for_each(|out| *out = function(*out)));
}

fn blend_next(_: Cores, out: &mut [f32], x: Square) {
    for i in 0..x.side - 1 {
        let (row, next) = out[i * x.side..].split_at_mut(x.side);
        Cores::One.update(row, next, |out, next| *out = 0.5 * (*out + next));
    }
}
