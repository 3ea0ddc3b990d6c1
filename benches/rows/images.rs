//! Preprocessing a 1080p image of interleaved bytes.

use std::hint::black_box;

use harness::{Bench, Cores, Outcome, Row};
use ndarray::{ArrayView3, ArrayViewMut3, Axis, Zip, s};
use rayon::prelude::*;
use tensor_expr::{Fixed, Tensor, shape, tensor_expr};

use crate::arrays::{array, array_mut, for_each};

pub type Image = Tensor<u8, shape![_, _, 3]>;

pub fn rows() -> Vec<Row> {
    vec![
        Row::new("normalise", 1.8, normalise).label("`(img - mean) / std`"),
        Row::new("crop_mirror", 1.5, crop_mirror).label("crop, mirror and normalise to CHW"),
        Row::new("grey", 3.4, grey).label("weighted sum of three channels"),
        Row::new("contrast", 7.0, contrast).label("`saturate::<u8>((img - 128) * 1.3 + 140)`"),
    ]
}

pub fn image(bench: &mut Bench, height: usize, width: usize) -> Image {
    bench.uniform((height, width, Fixed::<3>), 0.0..256.0)
}

pub fn full_hd(bench: &mut Bench) -> Image {
    image(bench, 1080, 1920)
}

pub fn pixels(img: &Image) -> &[[u8; 3]] {
    img.as_slice().as_chunks().0
}

/// The mean and deviation of each channel.
#[derive(Clone, Copy)]
pub struct Statistics {
    pub mean: [f32; 3],
    pub std: [f32; 3],
}

impl Statistics {
    pub fn imagenet() -> Self {
        black_box(Self { mean: [123.7, 116.3, 103.5], std: [58.4, 57.1, 57.4] })
    }

    #[inline(always)]
    fn normalise(self, pixel: [u8; 3]) -> [f32; 3] {
        std::array::from_fn(|channel| (f32::from(pixel[channel]) - self.mean[channel]) / self.std[channel])
    }

    /// Normalises a run of pixels into a row of each plane.
    #[inline(always)]
    pub fn split<'a>(self, [red, green, blue]: [&mut [f32]; 3], pixels: impl Iterator<Item = &'a [u8; 3]>) {
        for (((red, green), blue), &pixel) in red.iter_mut().zip(green).zip(blue).zip(pixels) {
            [*red, *green, *blue] = self.normalise(pixel);
        }
    }

    /// Normalises an HWC image into a CHW view. Going by channel spares ndarray an inner loop of three.
    pub fn by_channel(self, cores: Cores, mut out: ArrayViewMut3<f32>, img: ArrayView3<u8>) {
        for (channel, plane) in out.outer_iter_mut().enumerate() {
            let (mean, std) = (self.mean[channel], self.std[channel]);
            let zip = Zip::from(plane).and(img.index_axis(Axis(2), channel));
            for_each!(cores, zip, |out, &x| *out = (f32::from(x) - mean) / std);
        }
    }
}

/// The rows of the three planes of a CHW image, side by side.
pub fn plane_rows(chw: &mut [f32], width: usize) -> impl Iterator<Item = [&mut [f32]; 3]> {
    let plane = chw.len() / 3;
    let (red, rest) = chw.split_at_mut(plane);
    let (green, blue) = rest.split_at_mut(plane);
    let [red, green, blue] = [red, green, blue].map(|plane| plane.chunks_exact_mut(width));
    red.zip(green).zip(blue).map(|((red, green), blue)| [red, green, blue])
}

fn normalise(mut bench: Bench) -> Outcome {
    let img = full_hd(&mut bench);
    let statistics @ Statistics { mean, std } = Statistics::imagenet();
    let [height, width, _] = img.shape();
    bench
        .contest(Tensor::<f32, _>::zeros((height, width, Fixed::<3>)))
        .ours(|out| tensor_expr!(out = (img - mean) / std))
        .hand(|out, cores| {
            cores.map(out.as_mut_slice().as_chunks_mut().0, pixels(&img), move |pixel| {
                statistics.normalise(pixel)
            })
        })
        .ndarray(|out, cores| {
            statistics.by_channel(cores, array_mut(out).permuted_axes([2, 0, 1]), array(&img))
        })
        .run()
}

fn crop_mirror(mut bench: Bench) -> Outcome {
    let img = full_hd(&mut bench);
    let statistics @ Statistics { mean, std } = Statistics::imagenet();
    let [height, width, _] = img.shape();
    bench
        .contest(Tensor::<f32, _>::zeros((Fixed::<3>, height - 40, width)))
        .ours(|out| tensor_expr!(out = permute((img[20:-20, ::-1] - mean) / std, [2, 0, 1])))
        .hand(|out, cores| {
            let rows = plane_rows(out.as_mut_slice(), width).zip(pixels(&img).chunks_exact(width).skip(20));
            let mirror = |(out, row): ([&mut [f32]; 3], &[[u8; 3]])| statistics.split(out, row.iter().rev());
            match cores {
                Cores::One => rows.for_each(mirror),
                Cores::All => rows.collect::<Vec<_>>().into_par_iter().for_each(mirror),
            }
        })
        .ndarray(|out, cores| {
            statistics.by_channel(cores, array_mut(out), array(&img).slice(s![20..height - 20, ..;-1, ..]))
        })
        .run()
}

fn grey(mut bench: Bench) -> Outcome {
    let img = full_hd(&mut bench);
    let luma = |[red, green, blue]: [u8; 3]| {
        0.299 * f32::from(red) + 0.587 * f32::from(green) + 0.114 * f32::from(blue)
    };
    bench
        .contest(Tensor::<f32, _>::zeros([img.shape()[0], img.shape()[1]]))
        .ours(|out| tensor_expr!(out = 0.299 * img[:, :, 0] + 0.587 * img[:, :, 1] + 0.114 * img[:, :, 2]))
        .hand(|out, cores| cores.map(out.as_mut_slice(), pixels(&img), luma))
        .ndarray(|out, cores| {
            let [red, green, blue] = [0, 1, 2].map(|channel| array(&img).index_axis_move(Axis(2), channel));
            let zip = Zip::from(array_mut(out)).and(red).and(green).and(blue);
            for_each!(cores, zip, |out, &red, &green, &blue| *out = luma([red, green, blue]));
        })
        .run()
}

fn contrast(mut bench: Bench) -> Outcome {
    let img = full_hd(&mut bench);
    // The cast clamps, and adding a half avoids the library call that `round` is on SSE2.
    let stretch = |x: u8| ((f32::from(x) - 128.0) * 1.3 + 140.0 + 0.5) as u8;
    bench
        .contest(img.clone())
        .ours(|out| tensor_expr!(out = saturate::<u8>((img - 128) * 1.3 + 140)))
        .hand(|out, cores| cores.map(out.as_mut_slice(), img.as_slice(), stretch))
        .ndarray(|out, cores| {
            for_each!(cores, Zip::from(array_mut(out)).and(array(&img)), |out, &x| *out = stretch(x))
        })
        .run()
}
