//! Compresses a photograph by keeping the largest singular values of each channel, and undoes a colour cast by least squares.

mod support;

use std::process::ExitCode;

use image::RgbImage;
use support::picture::{self, Result};
use tensor_expr::{Tensor, shape, tensor, tensor_expr};

type Picture = Tensor<u8, shape![_, _, 3]>;

/// The picture at each rank, side by side.
fn compress(img: &RgbImage) -> Result<Picture> {
    let (u, s, vt) = tensor_expr!(svd(permute(img, [2, 0, 1])));
    let (height, width) = (img.height() as usize, img.width() as usize);
    let pictures = [5, 20, 60].map(|rank| {
        let approximation =
            tensor_expr!(permute(u[..., :rank] * s[:, None, :rank] @ vt[:, :rank], [1, 2, 0]));
        // The error is exactly what the dropped singular values hold.
        let (error, dropped) = tensor_expr!((norm(approximation - img), norm(s[:, rank:])));
        assert!(tensor_expr!(abs(error / dropped - 1) < 1e-3).item());
        let (share, levels) = tensor_expr!((
            100 * rank * (height + width) / (height * width),
            error / sqrt(3 * height * width)
        ));
        println!("rank {rank}: {share:.0}% of the numbers, off by {levels:.1} levels");
        tensor_expr!(saturate::<u8>(approximation))
    });
    Ok(Tensor::concat(&pictures, 1)?.with_shape()?)
}

/// Finds the mix of channels that turns a tinted copy back into the picture.
fn correct(img: &RgbImage) -> Picture {
    let tint = tensor![[0.7_f32, 0.1, 0.0], [0.2, 0.6, 0.1], [0.0, 0.1, 0.8]];
    let tinted = tensor_expr!(saturate::<u8>(img @ tint));
    let mix = tensor_expr!(lstsq(reshape(tinted, [-1, 3]), reshape(img, [-1, 3])));
    // The tinted copy was rounded to bytes, so the fit does a little better than the exact inverse.
    let (fitted, inverted) = tensor_expr!((std(tinted @ mix - img), std(tinted @ inv(tint) - img)));
    println!("the cast is undone to {fitted:.3} levels, and to {inverted:.3} by its inverse");
    assert!(fitted.item() <= inverted.item() && fitted.item() < 0.5);
    tensor_expr!(concat([tinted, saturate::<u8>(tinted @ mix)], axis = 1))
}

fn run() -> Result {
    let img = picture::load(&picture::photo("chelsea.png"))?;
    picture::save(RgbImage::try_from(compress(&img)?)?, &picture::output("low_rank.png")?)?;
    picture::save(RgbImage::try_from(correct(&img))?, &picture::output("corrected.png")?)
}

fn main() -> ExitCode {
    picture::report(run)
}

#[test]
fn loses_what_it_drops_and_finds_the_tint() -> Result {
    run()
}
