//! Bilinear resizing: compute coordinates as tensors, and use them as indices.

mod support;

use std::process::ExitCode;

use image::RgbImage;
use image::imageops::{self, FilterType};
use support::picture::{self, Result};
use tensor_expr::{Tensor, shape, tensor_expr};

/// For each of `new` pixels along an axis, the old pixel before its centre and the weight of the next one.
fn taps(old: u32, new: u32) -> (Tensor<i32, shape![_]>, Tensor<f32, shape![_]>) {
    tensor_expr! {
        let centre = (arange(new) + 0.5) * (old / new) - 0.5;
        (floor(centre) as i32, centre - floor(centre))
    }
}

fn resize(img: &RgbImage, width: u32, height: u32) -> Tensor<u8, shape![_, _, 3]> {
    let ((y, down), (x, across)) = (taps(img.height(), height), taps(img.width(), width));
    tensor_expr! {
        // `clamped` repeats the border, where a neighbour would be outside the image.
        let v = down[:, None, None];
        let rows = img[clamped(y)] * (1 - v) + img[clamped(y + 1)] * v;
        let u = across[:, None];
        saturate::<u8>(rows[:, clamped(x)] * (1 - u) + rows[:, clamped(x + 1)] * u)
    }
}

fn enlarge(width: u32, height: u32) -> Result<RgbImage> {
    let img = picture::load(&picture::photo("chelsea.png"))?;
    let eyes = RgbImage::try_from(tensor_expr!(img[70:190, 120:370]))?;
    let large = resize(&eyes, width, height);

    // When it enlarges, the `image` crate's triangle filter is bilinear too.
    let reference = imageops::resize(&eyes, width, height, FilterType::Triangle);
    let worst = tensor_expr!(max(abs(large as i32 - reference))).item();
    assert!(worst <= 1, "a pixel is {worst} levels from the reference");
    Ok(large.try_into()?)
}

fn main() -> ExitCode {
    picture::report(|| picture::save(enlarge(900, 432)?, &picture::output("resize.png")?))
}

#[test]
fn matches_the_image_crate() -> Result {
    enlarge(311, 170).map(drop)
}
