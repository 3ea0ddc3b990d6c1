//! Picture files, with errors that fit on one line.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use image::{DynamicImage, ImageResult, RgbImage};

pub type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// The path of a photograph that comes with the examples.
pub fn photo(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("photos").join(name)
}

/// A path in `target/pictures`, which this creates.
pub fn output(name: &str) -> Result<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("target/pictures");
    std::fs::create_dir_all(&folder)
        .map_err(|error| format!("cannot create {}: {error}", folder.display()))?;
    Ok(folder.join(name))
}

/// Decodes a PNG or JPEG, whatever its name. Grey becomes RGB, and alpha is dropped.
pub fn load(path: &Path) -> Result<RgbImage> {
    // `ImageReader` is generic, so each example would compile the decoders again.
    let decode = || -> ImageResult<_> { image::load_from_memory(&std::fs::read(path)?) };
    Ok(decode().map_err(|error| format!("cannot read {}: {error}", path.display()))?.into_rgb8())
}

/// Writes a picture in the format that the path's extension names.
pub fn save(picture: impl Into<DynamicImage>, path: &Path) -> Result {
    picture.into().save(path).map_err(|error| format!("cannot write {}: {error}", path.display()))?;
    println!("wrote {}", path.display());
    Ok(())
}

/// Runs an example, and prints its error if it has one.
pub fn report(example: impl FnOnce() -> Result) -> ExitCode {
    let Err(error) = example() else { return ExitCode::SUCCESS };
    eprintln!("error: {}", error.to_string().trim_end());
    ExitCode::FAILURE
}
