//! Augments photographs of three sizes as one batch, straight into a dense NCHW buffer.

mod support;

use std::process::ExitCode;

use image::RgbImage;
use support::picture::{self, Result};
use tensor_expr::{Batch, Fixed, Tensor, View, shape, tensor, tensor_expr};

const SIDE: usize = 256;

fn augment() -> Result<Tensor<f32, shape![_, 3, _, _]>> {
    let load = |name| picture::load(&picture::photo(name));
    let images = [load("chelsea.png")?, load("coffee.png")?, load("rocket.jpg")?];
    let photos: Batch<_> = images.iter().map(View::from).collect();

    // Split along its only axis, each of these gives one number for each photograph.
    let (tops, lefts) = (tensor![20_usize, 10, 120], tensor![110_usize, 160, 190]);
    let (steps, gains) = (tensor![-1, 1, -1], tensor![1.2_f32, 0.8, 1.5]);
    let (top, left) = (Batch::from_outer(&tops), Batch::from_outer(&lefts));
    let (step, gain) = (Batch::from_outer(&steps), Batch::from_outer(&gains));

    let mut nchw = Tensor::zeros((photos.len(), Fixed::<3>, SIDE, SIDE));
    let mut samples = Batch::from_outer_mut(&mut nchw);
    tensor_expr! {
        samples = permute(photos[top:top + SIDE, left:left + SIDE][:, ::step] * gain, [2, 0, 1])
    }

    for (n, img) in images.iter().enumerate() {
        for y in 0..SIDE {
            for x in 0..SIDE {
                let column = if steps[[n]] < 0 { SIDE - 1 - x } else { x };
                let pixel = img[((lefts[[n]] + column) as u32, (tops[[n]] + y) as u32)];
                for c in 0..3 {
                    assert_eq!(nchw[[n, c, y, x]], f32::from(pixel[c]) * gains[[n]]);
                }
            }
        }
    }
    println!("NCHW {:?}, equal to the plain loops'", nchw.shape());
    Ok(nchw)
}

fn run() -> Result {
    let nchw = augment()?;
    // In the order H, N, W, C, each row runs through all the samples.
    let sheet = tensor_expr!(saturate::<u8>(permute(nchw, [2, 0, 3, 1])).reshape([SIDE, -1, 3]));
    picture::save(RgbImage::try_from(sheet)?, &picture::output("contact_sheet.png")?)
}

fn main() -> ExitCode {
    picture::report(run)
}

#[test]
fn matches_plain_loops() -> Result {
    run()
}
