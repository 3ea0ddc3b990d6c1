//! NumPy's `.npy` and `.npz` files.
//!
//! Either byte order, Fortran order and all three versions of the header are read. Whatever is wrong with a file is
//! an [`ErrorKind::File`](crate::ErrorKind::File), found before much memory is taken.
//!
//! ```
//! use tensor_expr::{npy, shape, tensor};
//!
//! let mut bytes = Vec::new();
//! npy::write(&mut bytes, &tensor![[1_u8, 2], [3, 4]])?;
//! let x = npy::read(&bytes[..])?.cast::<f32, shape![_, 2]>()?;
//! assert_eq!(x, tensor![[1.0, 2.0], [3.0, 4.0]]);
//! # Ok::<(), tensor_expr::Error>(())
//! ```

mod header;

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufReader, Read, Write};
use std::path::Path;

use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use super::disk::{self, fault};
use super::elements::Left;
use super::savable::with_entries;
use super::{Savable, elements};
use crate::error::{Error, Result, ensure};
use crate::tensor::AnyTensor;

const SUFFIX: &str = ".npy";

/// Reads a `.npy` file.
pub fn load(path: impl AsRef<Path>) -> Result<AnyTensor, Error> {
    disk::load(path.as_ref(), |mut file, len| read_array(&mut file, Left::of(len)))
}

/// Reads one array in the `.npy` format, and leaves the reader at the byte after it.
pub fn read(mut reader: impl Read) -> Result<AnyTensor, Error> {
    read_array(&mut reader, Left::of(None))
}

/// Writes a `.npy` file at exactly that path. If this fails, any old file is left whole.
pub fn save(path: impl AsRef<Path>, x: &(impl Savable + ?Sized)) -> Result<(), Error> {
    disk::save(path.as_ref(), |file| write_array(file, &x))
}

/// Writes one array in the `.npy` format. NumPy has no `bf16`, so that is an error.
pub fn write(mut writer: impl Write, x: &(impl Savable + ?Sized)) -> Result<(), Error> {
    write_array(&mut writer, &x)?;
    writer.flush().map_err(fault)
}

/// Reads each array of a `.npz` file, stored or compressed, under the name that NumPy gives it.
pub fn load_npz(path: impl AsRef<Path>) -> Result<BTreeMap<String, AnyTensor>, Error> {
    disk::load(path.as_ref(), read_archive)
}

/// Writes pairs of a name and a tensor as a `.npz` file, without compression. A name that repeats is an error. If
/// this fails, any old file is left whole.
pub fn save_npz(
    path: impl AsRef<Path>,
    pairs: impl IntoIterator<Item = (impl AsRef<str>, impl Savable)>,
) -> Result<(), Error> {
    disk::save(path.as_ref(), |file| {
        with_entries(pairs, |entries| {
            let mut archive = ZipWriter::new(file);
            let options =
                SimpleFileOptions::default().compression_method(CompressionMethod::Stored).large_file(true);
            for (name, x) in entries {
                archive.start_file(format!("{name}{SUFFIX}"), options).map_err(fault)?;
                write_array(&mut archive, x).map_err(|error| error.within(format_args!("array {name:?}")))?;
            }
            archive.finish().map(drop).map_err(fault)
        })
    })
}

fn read_array(reader: &mut dyn Read, left: Left) -> Result<AnyTensor> {
    let (encoding, taken) = header::read(reader)?;
    encoding.read(reader, Left { most: left.most.saturating_sub(taken), ..left })
}

fn write_array(writer: &mut dyn Write, x: &dyn Savable) -> Result<()> {
    header::write(writer, &x.in_memory())?;
    elements::write(writer, x)
}

fn read_archive(file: File, len: Option<u64>) -> Result<BTreeMap<String, AnyTensor>> {
    let mut archive = ZipArchive::new(BufReader::new(file))
        .map_err(|cause| fault(cause).within(format_args!("it is not a whole .npz archive")))?;
    // No checksum covers a name, but each is stored twice.
    archive.validate_header_consistency().map_err(fault)?;
    let mut arrays = BTreeMap::new();
    for number in 0..archive.len() {
        let mut member = archive.by_index(number).map_err(fault)?;
        if member.is_dir() {
            continue;
        }
        let name = member.name().map_err(fault)?;
        let name = name.strip_suffix(SUFFIX).unwrap_or(&name).to_owned();
        // The archive's own sizes may be wrong too. Only a member that is no longer than the file is believed.
        let left = Left { most: member.size(), is_believed: len.is_some_and(|len| member.size() <= len) };
        // The checksum is compared at the end of a member.
        let array = read_array(&mut member, left)
            .and_then(|array| io::copy(&mut member, &mut io::sink()).map(|_| array).map_err(fault))
            .map_err(|error| error.within(format_args!("array {name:?}")))?;
        ensure!(!arrays.contains_key(&name), File, "it has two arrays named {name:?}");
        arrays.insert(name, array);
    }
    Ok(arrays)
}
