//! Reduces a photograph to a few colours by k-means.

mod support;

use std::process::ExitCode;

use image::RgbImage;
use support::picture::{self, Result};
use tensor_expr::{Tensor, shape, tensor_expr};

const COLOURS: usize = 8;
const SEED: u64 = 1;

type Colours<T> = Tensor<T, shape![_, 3]>;

/// The position in `palette` of the colour nearest to each pixel. The differences are never stored.
fn nearest(pixels: &Colours<u8>, palette: &Colours<f32>) -> Tensor<usize, shape![_]> {
    tensor_expr!(argmin(sum((pixels[:, None] - palette) ** 2, axis = -1), axis = 1))
}

/// Moves each colour to the mean of its pixels. One with no pixels stays.
fn recentre(pixels: &Colours<u8>, labels: &Tensor<usize, shape![_]>, palette: &mut Colours<f32>) {
    tensor_expr! {
        let mut totals = zeros::<u64>([COLOURS, 3]);
        totals[labels] += pixels;
        let counts = bincount(labels, COLOURS)[:, None];
        palette = where(counts > 0, totals / counts, palette);
    }
}

/// Quantises every `step`th row and column of the photograph.
fn quantise(step: usize) -> Result<RgbImage> {
    let img = picture::load(&picture::photo("coffee.png"))?;
    let img = tensor_expr!(&img[::step, ::step]);
    let pixels = tensor_expr!(reshape(img, [-1, 3]));

    // Start from pixels that are drawn at random.
    let mut palette =
        tensor_expr!(pixels[(random_uniform::<f64>(SEED, [COLOURS]) * shape(pixels)[0]) as usize] as f32);
    let mut errors = Vec::new();
    for _ in 0..12 {
        let labels = nearest(&pixels, &palette);
        recentre(&pixels, &labels, &mut palette);
        errors.push(tensor_expr! { sqrt(mean((pixels - palette[labels]) ** 2)) }.item());
    }
    println!("RMS error after each round: {errors:.1?}");
    assert!(tensor_expr!(all(errors[1:] <= errors[:-1] + 1e-3) && errors[-1] < 13).item());

    let (labels, [height, width, _]) = (nearest(&pixels, &palette), img.shape());
    Ok(tensor_expr!(saturate::<u8>(palette)[labels.reshape([height, width])]).try_into()?)
}

fn main() -> ExitCode {
    picture::report(|| picture::save(quantise(1)?, &picture::output("kmeans.png")?))
}

#[test]
fn the_error_only_falls() -> Result {
    quantise(8).map(drop)
}
