//! Draws the log-mel spectrogram of a WAV file, and restores the sound from its spectra.
//!
//! Add `INPUT OUTPUT` to use your own sound. Without them, it writes and reads one of two tones and a rising whistle.

#[path = "support/mel.rs"]
mod mel;
mod support;

use std::f64::consts::TAU;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use hound::{SampleFormat, WavReader, WavSpec, WavWriter};
use image::RgbImage;
use support::assert_close;
use support::picture::{self, Result};
use tensor_expr::{Tensor, shape, tensor_expr, try_tensor_expr};

type Sound = Tensor<f32, shape![_]>;

const BANDS: usize = 80;
/// What is this many decibels below the loudest is drawn black.
const RANGE: f32 = 80.0;

/// The mean of the channels from -1 to 1, and the samples in a second.
fn read(path: &Path) -> Result<(Sound, u32)> {
    let mut reader = WavReader::open(path)?;
    let WavSpec { channels, sample_rate, bits_per_sample, sample_format } = reader.spec();
    let samples: hound::Result<Vec<f32>> = match sample_format {
        SampleFormat::Float => reader.samples().collect(),
        SampleFormat::Int => {
            let scale = 2_f32.powi(1 - i32::from(bits_per_sample));
            reader.samples::<i32>().map(|sample| Ok(sample? as f32 * scale)).collect()
        }
    };
    let samples = samples?;
    Ok((try_tensor_expr!(mean(reshape(samples, [-1, channels]), axis = 1))?, sample_rate))
}

/// Four seconds: the tones on the left, and the whistle on the right.
fn write_tones(path: &Path) -> Result {
    let rate = 16_000;
    let pcm = tensor_expr! {
        #![float = f64]
        let t = arange(4 * rate) / rate;
        let (tones, whistle) = (cos(TAU * where(t < 2, 500, 1250) * t), cos(TAU * (100 + 900 * t) * t));
        saturate::<i16>(stack([20000 * tones, 2000 * whistle], axis = -1))
    };
    let spec =
        WavSpec { channels: 2, sample_rate: rate, bits_per_sample: 16, sample_format: SampleFormat::Int };
    let mut writer = WavWriter::create(path, spec)?;
    pcm.iter().try_for_each(|&sample| writer.write_sample(sample))?;
    Ok(writer.finalize()?)
}

/// Transforms each frame and back, and adds it at its place. Hann windows that overlap by half add up to one.
fn restored(sound: &Sound, hop: usize) -> Sound {
    let window = mel::hann(2 * hop);
    tensor_expr! {
        let spectra = rfft(windows(pad(sound, [hop, 2 * hop]), 2 * hop, step = hop) * window);
        let frames = irfft(spectra, 2 * hop);
        reshape(frames[:-1, hop:] + frames[1:, :hop], [-1])[:shape(sound)[0]]
    }
}

/// Draws a sound in frames of 25 ms, 10 ms apart, and gives the loudest band of each.
fn draw(input: &Path, output: &Path) -> Result<Tensor<usize, shape![_]>> {
    let (sound, rate) = read(input).map_err(|error| format!("cannot read {}: {error}", input.display()))?;
    let (len, hop) = (rate as usize / 40, rate as usize / 100);
    if hop == 0 || sound.len() < len {
        return Err(format!("{} samples at {rate} Hz do not fill a frame of 25 ms", sound.len()).into());
    }
    let (window, filters) = (mel::hann(len), mel::filters(len, rate, BANDS));
    let decibels = try_tensor_expr!(mel::log_mel!(sound, window, hop, filters))?;
    let colours = tensor_expr! {
        let heat = 1 + (decibels.T[::-1] - max(decibels)) / RANGE;
        saturate::<u8>(255 * (3 * repeat(heat, 4, axis = 0)[..., None] - [0, 1, 2]))
    };
    picture::save(RgbImage::try_from(colours)?, output)?;
    assert_close(&restored(&sound, hop), &sound, 1e-5 * f64::from(tensor_expr!(max(abs(sound))).item()));
    Ok(tensor_expr!(argmax(decibels, axis = 1)))
}

fn run(arguments: &[PathBuf]) -> Result {
    match arguments {
        [input, output] => draw(input, output).map(drop),
        [] => {
            let input = picture::output("tones.wav")?;
            write_tones(&input)?;
            let (loudest, filters) =
                (draw(&input, &picture::output("spectrogram.png")?)?, mel::filters(400, 16_000, BANDS));
            // Each frequency of a frame is 40 Hz above the last.
            let hertz = tensor_expr!(40 * argmax(filters, axis = 0)[loudest] as i32);
            assert!(
                tensor_expr!(all(abs(hertz[:190] - 500) <= 40) && all(abs(hertz[200:] - 1250) <= 40)).item()
            );
            Ok(())
        }
        _ => Err("give a WAV file and the picture to write, or nothing".into()),
    }
}

fn main() -> ExitCode {
    picture::report(|| run(&Vec::from_iter(std::env::args_os().skip(1).map(PathBuf::from))))
}

#[test]
fn finds_the_tones_and_restores_the_sound() -> Result {
    run(&[])
}
