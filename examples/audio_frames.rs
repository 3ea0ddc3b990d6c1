//! Cuts a sound into overlapping, windowed frames, finds their pitch, and joins them again.

mod support;

use std::f32::consts::TAU;

use support::assert_close;
use tensor_expr::{Tensor, shape, tensor_expr};

const SAMPLE_RATE: usize = 8000;
const FRAME: usize = 128;
const HOP: usize = FRAME / 2;

type Frames = Tensor<f32, shape![_, _]>;

/// One row for each frame, under a Hann window. The padding centres frame `i` on sample `i * HOP`.
fn frames(pcm: &[i16]) -> Frames {
    tensor_expr! {
        let hann = 0.5 - 0.5 * cos(arange(FRAME) * (TAU / FRAME));
        windows(pad(pcm, [HOP, HOP], mode = "reflect"), FRAME, step = HOP) / 32768 * hann
    }
}

/// The strongest frequency of each frame, in hertz, by a direct Fourier transform.
fn pitch(frames: &Frames) -> Tensor<f32, shape![_]> {
    tensor_expr! {
        let phase = arange(FRAME)[:, None] * arange(idiv(FRAME, 2) + 1) * (TAU / FRAME);
        let power = (frames @ cos(phase)) ** 2 + (frames @ sin(phase)) ** 2;
        argmax(power, axis = 1) * (SAMPLE_RATE / FRAME)
    }
}

/// Adds each frame back at its place.
fn overlap_add(frames: &Frames) -> Tensor<f32, shape![_]> {
    tensor_expr! {
        let count = shape(frames)[0];
        let mut sound = zeros::<f32>([(count + 1) * HOP]);
        sound[arange(count)[:, None] * HOP + arange(FRAME)] += frames;
        sound[HOP:-HOP]
    }
}

fn main() {
    let samples = 16 * HOP;
    let pcm = tensor_expr! {
        let i = arange(samples);
        saturate::<i16>(20000 * cos(where(i < samples / 2, 500, 1250) * i * (TAU / SAMPLE_RATE)))
    };
    let frames = frames(pcm.as_slice());
    assert_eq!(frames.shape(), [17, FRAME]);

    let hertz = pitch(&frames);
    println!("pitch of each frame: {hertz}");
    assert!(tensor_expr!(all(hertz[:8] == 500) && all(hertz[9:16] == 1250)).item());

    // Hann windows that overlap by half add up to one.
    assert_close(&overlap_add(&frames), &tensor_expr!(pcm / 32768), 1e-6);
}

#[test]
fn finds_the_tones_and_restores_the_sound() {
    main();
}
