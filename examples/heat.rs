//! The heat equation on a square whose opposite borders are joined.

mod support;

use std::f64::consts::TAU;
use std::process::ExitCode;

use image::RgbImage;
use support::assert_close;
use support::picture::{self, Result};
use tensor_expr::{Tensor, shape, tensor_expr};

/// Diffusivity times the time step, over the squared cell size. Above 0.25 the scheme is unstable.
const RATE: f64 = 0.2;

type Grid = Tensor<f64, shape![_, _]>;

fn diffuse(mut u: Grid, steps: i32) -> Grid {
    // `u += ..` would be right too, but would need a temporary at each step.
    let mut next = u.clone();
    for _ in 0..steps {
        tensor_expr! {
            let vertical = roll(u, 1, axis = 0) + roll(u, -1, axis = 0);
            let horizontal = roll(u, 1, axis = 1) + roll(u, -1, axis = 1);
            next = u + RATE * (vertical + horizontal - 4 * u);
        }
        std::mem::swap(&mut u, &mut next);
    }
    u
}

fn simulate(n: usize, steps: i32) -> Result<RgbImage> {
    // A wave keeps its form, and fades by a known factor at each step.
    let angle = tensor_expr!(arange::<f64>(n) * (TAU / n));
    let wave = tensor_expr!(sin(angle)[:, None] * cos(angle));
    let fade = (1.0 - 4.0 * RATE * (1.0 - angle[[1]].cos())).powi(steps);
    assert_close(&diffuse(wave.clone(), steps), &tensor_expr!(wave * fade), 1e-12);

    // Heat from a patch in one corner reaches the opposite corner, and none is lost.
    let mut start = Grid::zeros([n, n]);
    tensor_expr!(start[:idiv(n, 2), :idiv(n, 3)] = 1);
    let end = diffuse(start.clone(), steps);
    assert!(end[[n - 1, n - 1]] > 0.1);
    assert_close(&tensor_expr!(mean(end)), &tensor_expr!(mean(start)), 1e-12);

    // From black through red and yellow to white.
    let both = tensor_expr!(concat([start, end], axis = 1));
    Ok(tensor_expr!(saturate::<u8>(255 * (3 * both[..., None] - [0, 1, 2]))).try_into()?)
}

fn main() -> ExitCode {
    picture::report(|| picture::save(simulate(256, 1000)?, &picture::output("heat.png")?))
}

#[test]
fn waves_fade_and_heat_is_kept() -> Result {
    simulate(32, 20).map(drop)
}
