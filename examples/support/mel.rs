//! A log-mel spectrogram, which the benchmark and the tests share with the example.

use std::f64::consts::TAU;

use tensor_expr::{Tensor, shape, tensor_expr, tensor_fn};

/// The periodic Hann window.
pub fn hann(len: usize) -> Tensor<f32, shape![_]> {
    tensor_expr!(#![float = f64] (0.5 - 0.5 * cos(arange(len) * (TAU / len))) as f32)
}

/// The weight of each frequency of a frame in each band. The bands are triangles, evenly spaced on the mel scale of HTK.
pub fn filters(len: usize, rate: u32, bands: usize) -> Tensor<f32, shape![_, _]> {
    tensor_expr! {
        #![float = f64]
        let mels = arange(bands + 2) * (2595 * log10(1 + rate / 2 / 700) / (bands + 1));
        let corners = 700 * (10 ** (mels / 2595) - 1);
        let hertz = arange(idiv(len, 2) + 1)[:, None] * (rate / len);
        let rising = (hertz - corners[:-2]) / diff(corners)[:-1];
        let falling = (corners[2:] - hertz) / diff(corners)[1:];
        relu(min(rising, falling)) as f32
    }
}

tensor_fn! {
    /// Decibels, with a row for each frame. Neither the frames nor their complex spectra are ever stored.
    pub fn log_mel(sound, window, hop, filters) {
        let power = abs(rfft(windows(sound, shape(window)[0], step = hop) * window)) ** 2;
        10 * log10(max(power @ filters, 1e-10))
    }
}
