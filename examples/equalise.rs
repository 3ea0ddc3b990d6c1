//! Histogram equalisation: count by scattering, then apply a look-up table by indexing.

mod support;

use std::process::ExitCode;

use image::GrayImage;
use support::picture::{self, Result};
use tensor_expr::{Tensor, shape, tensor_expr};

/// For each grey level, the share of the pixels that are no brighter.
fn distribution(grey: &Tensor<u8, shape![_, _]>) -> Tensor<f32, shape![256]> {
    tensor_expr! {
        let mut counts = zeros::<u32>([256]);
        counts[grey] += 1; // Every repeat of an index counts.
        cumsum(counts) / { grey.len() }
    }
}

fn run() -> Result {
    let img = picture::load(&picture::photo("rocket.jpg"))?;
    let grey = tensor_expr!(saturate::<u8>(sum(img * [0.299, 0.587, 0.114], axis = -1)));

    let before = distribution(&grey);
    let equalised = tensor_expr!(saturate::<u8>(255 * before)[grey]);

    // Now a level's brightness is its rank among the pixels, up to rounding.
    let after = distribution(&equalised);
    assert!(tensor_expr!(all(abs(255 * after[equalised] - equalised) <= 0.501)).item());

    let (old, new) = tensor_expr!((std(grey), std(equalised)));
    println!("standard deviation: {old:.1} before, {new:.1} after");
    let both = tensor_expr!(concat([grey, equalised], axis = 1));
    picture::save(GrayImage::try_from(both)?, &picture::output("equalise.png")?)
}

fn main() -> ExitCode {
    picture::report(run)
}

#[test]
fn flattens_the_histogram() -> Result {
    run()
}
