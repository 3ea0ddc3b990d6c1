//! Prepares a photograph for a neural network: crop, mirror, normalise, channels first.
//!
//! `cargo run --release -p examples --example preprocess -- [INPUT [OUTPUT]]`

mod support;

use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use image::RgbImage;
use support::picture::{self, Result};
use tensor_expr::{Tensor, shape, simd_level, tensor_expr};

/// Pixels cut from each side.
const MARGIN: usize = 20;
const MEAN: [f32; 3] = [123.7, 116.3, 103.5];
const STD: [f32; 3] = [58.4, 57.1, 57.4];

/// The image's buffer is read in place, as height by width by 3. Only the result is allocated.
fn preprocess(img: &RgbImage) -> Tensor<f32, shape![3, _, _]> {
    tensor_expr! {
        let crop = img[MARGIN:-MARGIN, MARGIN:-MARGIN];
        permute((crop[:, ::-1] - MEAN) / STD, [2, 0, 1])
    }
}

fn plain_loop(img: &RgbImage) -> Vec<f32> {
    let (height, width) = (img.height() as usize - 2 * MARGIN, img.width() as usize - 2 * MARGIN);
    let mut chw = Vec::with_capacity(3 * height * width);
    for c in 0..3 {
        for row in img.chunks_exact(3 * img.width() as usize).skip(MARGIN).take(height) {
            let pixels = row[3 * MARGIN..][..3 * width].chunks_exact(3).rev();
            chw.extend(pixels.map(|pixel| (f32::from(pixel[c]) - MEAN[c]) / STD[c]));
        }
    }
    chw
}

/// The result of `work`, and its best time in a fifth of a second of tries.
fn timed<T>(work: impl Fn() -> T) -> (T, Duration) {
    let (first, mut best) = (Instant::now(), Duration::MAX);
    loop {
        let start = Instant::now();
        let result = black_box(work());
        best = best.min(start.elapsed());
        if first.elapsed() > Duration::from_millis(200) {
            return (result, best);
        }
    }
}

fn run(input: &Path, output: &Path) -> Result {
    let img = picture::load(input)?;
    let (name, (width, height), least) = (input.display(), img.dimensions(), 2 * MARGIN as u32 + 1);
    if width.min(height) < least {
        return Err(format!("{name} is {width} x {height}; the crop needs {least} x {least} or more").into());
    }

    let (chw, fused_time) = timed(|| preprocess(black_box(&img)));
    let (expected, loop_time) = timed(|| plain_loop(black_box(&img)));
    assert!(chw.as_slice() == expected, "the result differs from the plain loop's");

    println!("{name}: {width} x {height} -> {} {:?}, equal to the plain loop's", chw.layout(), chw.shape());
    println!("SIMD tier:    {}", simd_level());
    println!("tensor_expr!: {fused_time:.1?}");
    println!("plain loop:   {loop_time:.1?}");

    let visible = tensor_expr!(saturate::<u8>(permute(chw, [1, 2, 0]) * STD + MEAN));
    picture::save(RgbImage::try_from(visible)?, output)
}

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    picture::report(|| match &arguments[..] {
        [] => run(&picture::photo("coffee.png"), &picture::output("preprocess.png")?),
        [input] => run(input, &picture::output("preprocess.png")?),
        [input, output] => run(input, output),
        _ => Err("too many arguments; usage: preprocess [INPUT [OUTPUT]]".into()),
    })
}

#[cfg(test)]
mod tests {
    use image::{DynamicImage, GrayImage, RgbaImage, imageops};

    use super::*;

    fn scratch(name: &str) -> PathBuf {
        picture::output(&format!("test-{name}")).unwrap()
    }

    fn saved(name: &str, img: impl Into<DynamicImage>) -> PathBuf {
        img.into().save(scratch(name)).unwrap();
        scratch(name)
    }

    #[test]
    fn the_picture_is_the_mirrored_crop_for_colour_grey_and_rgba() {
        let inputs = [
            picture::photo("rocket.jpg"),
            saved("grey.png", GrayImage::from_fn(50, 41, |x, y| [(3 * x + y) as u8].into())),
            saved("rgba.png", RgbaImage::from_fn(41, 60, |x, y| [x as u8, y as u8, 7, 128].into())),
        ];
        for input in inputs {
            run(&input, &scratch("result.png")).unwrap();
            let (img, margin) = (picture::load(&input).unwrap(), MARGIN as u32);
            let (width, height) = (img.width() - 2 * margin, img.height() - 2 * margin);
            let want = imageops::flip_horizontal(&*imageops::crop_imm(&img, margin, margin, width, height));
            assert!(picture::load(&scratch("result.png")).unwrap() == want, "{}", input.display());
        }
    }

    #[test]
    fn a_bad_file_gets_one_line_with_its_name() {
        let truncated = &std::fs::read(picture::photo("chelsea.png")).unwrap()[..1000];
        std::fs::write(scratch("truncated.png"), truncated).unwrap();
        std::fs::write(scratch("text.jpg"), "not a picture").unwrap();
        saved("tiny.png", RgbImage::new(40, 90));
        saved("good.png", RgbImage::new(41, 41));

        for (input, output, complaint) in [
            ("missing.png", "unused.png", "missing.png: "),
            ("truncated.png", "unused.png", "truncated.png: "),
            ("text.jpg", "unused.png", "text.jpg: "),
            ("tiny.png", "unused.png", "tiny.png is 40 x 90"),
            ("good.png", "nowhere/out.png", "out.png: "),
        ] {
            let message = run(&scratch(input), &scratch(output)).unwrap_err().to_string();
            assert!(message.contains(complaint) && message.lines().count() == 1, "{message}");
        }
    }
}
