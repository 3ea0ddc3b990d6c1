//! A ragged batch of images, each cropped and normalised into one dense NCHW buffer.

use std::hint::black_box;

use harness::{Bench, Cores, Outcome, Row};
use ndarray::{Zip, s};
use tensor_expr::{Batch, Fixed, Tensor, tensor_expr};

use crate::arrays::{array, array_mut, for_each};
use crate::images::{Image, Statistics, image, pixels, plane_rows};

pub fn rows() -> Vec<Row> {
    vec![Row::new("ragged_crops", 2.0, ragged_crops).label("64 ragged images, cropped to 224 and normalised")]
}

fn ragged_crops(mut bench: Bench) -> Outcome {
    let side = black_box(224_usize);
    let images: Batch<Image> = (0..64)
        .map(|_| {
            let [height, width] = [(); 2].map(|()| bench.draw(256.0..512.0));
            image(&mut bench, height, width)
        })
        .collect();
    let [top, left]: [Batch<Tensor<usize, ()>>; 2] = [0, 1].map(|axis| {
        images.iter().map(|img| Tensor::scalar(bench.draw(0.0..(img.shape()[axis] - side) as f64))).collect()
    });
    let statistics @ Statistics { mean, std } = Statistics::imagenet();
    bench
        .contest(Tensor::<f32, _>::zeros((images.len(), Fixed::<3>, side, side)))
        .ours(|out| {
            let mut samples = Batch::from_outer_mut(out);
            tensor_expr!(samples = permute((images[top:top + side, left:left + side] - mean) / std, [2, 0, 1]));
        })
        .hand(|out, cores| {
            cores.rows(out.as_mut_slice(), 3 * side * side, |sample, out| {
                let (img, top, left) = (&images[sample], top[sample].item(), left[sample].item());
                for (out, row) in plane_rows(out, side).zip(pixels(img).chunks_exact(img.shape()[1]).skip(top)) {
                    statistics.split(out, row[left..].iter());
                }
            });
        })
        .ndarray(|out, cores| {
            let mut out = array_mut(out);
            for_each!(cores, Zip::indexed(out.outer_iter_mut()), |sample, out| {
                let (img, top, left) = (array(&images[sample]), top[sample].item(), left[sample].item());
                statistics.by_channel(Cores::One, out, img.slice(s![top..top + side, left..left + side, ..]));
            });
        })
        .run()
}
