//! The safetensors format, in which models keep their weights.
//!
//! Whatever is wrong with a file is an [`ErrorKind::File`](crate::ErrorKind::File), found before much memory is taken.
//!
//! ```
//! use tensor_expr::{Savable, safetensors, shape, tensor};
//!
//! let (weights, steps) = (tensor![[0.5_f32, 1.5]], tensor![300_u64]);
//! let path = std::env::temp_dir().join(format!("layer-{}.safetensors", std::process::id()));
//! safetensors::save(&path, [("weights", &weights as &dyn Savable), ("steps", &steps)])?;
//!
//! let tensors = safetensors::load(&path)?;
//! assert_eq!(tensors["weights"].view::<f32, shape![_, 2]>()?, weights);
//! # std::fs::remove_file(path).unwrap();
//! # Ok::<(), tensor_expr::Error>(())
//! ```

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{BufReader, Read, Write};
use std::path::Path;

use ::safetensors::tensor::{Dtype, Metadata, TensorInfo};

use super::Savable;
use super::disk::{self, fault};
use super::elements::{self, Encoding, Left};
use super::savable::{Entry, with_entries};
use crate::element::{AnyElement, DType};
use crate::error::{Error, Result, ensure, error};
use crate::shape::Shape;
use crate::strided::Memory;
use crate::tensor::{AnyTensor, RawView, View, check_element};

/// The bytes that give the header's length. The data starts at a multiple of as many, in a file of ours.
const PREFIX: usize = size_of::<u64>();
/// The format's limit on a header.
const LONGEST: u64 = 100_000_000;
/// The key of the notes in a header.
const RESERVED: &str = "__metadata__";

#[rustfmt::skip]
const CODES: [(Dtype, DType); 14] = [
    (Dtype::BOOL, DType::Bool), (Dtype::U8, DType::U8), (Dtype::U16, DType::U16), (Dtype::U32, DType::U32),
    (Dtype::U64, DType::U64), (Dtype::I8, DType::I8), (Dtype::I16, DType::I16), (Dtype::I32, DType::I32),
    (Dtype::I64, DType::I64), (Dtype::F16, DType::F16), (Dtype::BF16, DType::Bf16), (Dtype::F32, DType::F32),
    (Dtype::F64, DType::F64), (Dtype::C64, DType::Complex32),
];

/// Reads each tensor of a file.
pub fn load(path: impl AsRef<Path>) -> Result<BTreeMap<String, AnyTensor>, Error> {
    disk::load(path.as_ref(), |file, len| read_all(&mut BufReader::new(file), len))
}

/// Copies each tensor out of the bytes of a file, which need not be aligned.
pub fn read(mut bytes: &[u8]) -> Result<BTreeMap<String, AnyTensor>, Error> {
    let len = bytes.len() as u64;
    read_all(&mut bytes, Some(len))
}

/// Borrows one tensor from the bytes of a file, such as those of a memory map.
///
/// Another element type is a `Type` error, and another rank or static extent is a `Shape` error. A missing name is a
/// `File` error, as are elements that are not aligned for `T`, which [`read`] accepts.
pub fn view<'a, T: AnyElement, S: Shape>(bytes: &'a [u8], name: &str) -> Result<View<'a, T, S>, Error> {
    let mut data = bytes;
    let header = read_header(&mut data, Some(bytes.len() as u64))?;
    let info = header.info(name).ok_or_else(|| error!(File, "there is no tensor named {name:?}"))?;
    let borrow = || {
        let (Encoding { dtype, extents, .. }, (start, end)) = (encoding(info)?, info.data_offsets);
        check_element::<T>(dtype)?;
        let (data, align) = (&data[start..end], align_of::<T>());
        assert_eq!(data.len(), extents.count() * size_of::<T>(), "the header's own check of its sizes");
        let raw = RawView::of_memory(&Memory::dense(data.as_ptr().cast_mut(), dtype, extents))?;
        let is_aligned = data.is_empty() || data.as_ptr().addr().is_multiple_of(align);
        ensure!(is_aligned, File, "its data is not aligned to {align} bytes; `safetensors::read` copies it");
        ensure!(cfg!(target_endian = "little"), File, "this machine's byte order needs `safetensors::read`");
        let is_valid = dtype != DType::Bool || data.iter().fold(0, |bits, byte| bits | byte) <= 1;
        ensure!(is_valid, File, "it holds a bool that is neither 0 nor 1");
        // SAFETY: the elements are aligned and valid, and lie within bytes that are borrowed for `'a`.
        Ok(unsafe { View::from_raw(raw) })
    };
    borrow().map_err(|error: Error| error.within(format_args!("tensor {name:?}")))
}

/// Writes pairs of a name and a tensor, each aligned for its type. A name that repeats is an error. If this fails, any
/// old file is left whole.
pub fn save(
    path: impl AsRef<Path>,
    pairs: impl IntoIterator<Item = (impl AsRef<str>, impl Savable)>,
) -> Result<(), Error> {
    disk::save(path.as_ref(), |file| with_entries(pairs, |entries| write_all(file, entries)))
}

/// Reads up to the data, and checks that the tensors fill the rest of `len` bytes.
fn read_header(reader: &mut dyn Read, len: Option<u64>) -> Result<Metadata> {
    let mut next = |count: u64| {
        let mut bytes = Vec::new();
        let found = reader.take(count).read_to_end(&mut bytes).map_err(fault)?;
        ensure!(found as u64 == count, File, "the header is truncated: it has {found} of {count} bytes");
        Ok(bytes)
    };
    let size = next(PREFIX as u64)?.iter().rfold(0, |size, &byte| size << 8 | u64::from(byte));
    let most = len.map_or(LONGEST, |len| len.saturating_sub(PREFIX as u64).min(LONGEST));
    ensure!(
        size <= most,
        File,
        "it is truncated or no safetensors file: the header claims {size} of at most {most} bytes"
    );
    let header: Metadata = serde_json::from_slice(&next(size)?)
        .map_err(|cause| fault(cause).within(format_args!("the header is damaged")))?;
    if let Some(left) = len.map(|len| len - PREFIX as u64 - size) {
        let claimed = header.data_len() as u64;
        let what = if left < claimed { "truncated" } else { "too long" };
        ensure!(
            claimed == left,
            File,
            "the data is {what}: the header claims {claimed} bytes, but there are {left}"
        );
    }
    Ok(header)
}

fn encoding(info: &TensorInfo) -> Result<Encoding> {
    let known = CODES.iter().find(|(code, _)| *code == info.dtype);
    Encoding::new(
        known.ok_or_else(|| error!(File, "there is no element type for {}", info.dtype))?.1,
        &info.shape,
    )
}

fn read_all(reader: &mut dyn Read, len: Option<u64>) -> Result<BTreeMap<String, AnyTensor>> {
    let header = read_header(reader, len)?;
    let (mut infos, named) = (Vec::from_iter(header.tensors()), |name: &str, error: Error| {
        error.within(format_args!("tensor {name:?}"))
    });
    infos.sort_by_key(|(_, info)| info.data_offsets);
    let checked = infos
        .into_iter()
        .map(|(name, info)| Ok((encoding(info).map_err(|error| named(&name, error))?, name)));
    let tensors = checked.collect::<Result<Vec<_>>>()?.into_iter().map(|(encoding, name)| {
        let tensor = encoding.read(reader, Left::of(len)).map_err(|error| named(&name, error))?;
        Ok((name, tensor))
    });
    tensors.collect()
}

fn write_all(writer: &mut dyn Write, mut entries: Vec<Entry<'_>>) -> Result<()> {
    // The format allows no gaps, so only this order aligns each tensor.
    entries.sort_by_key(|&(name, x)| (Reverse(x.in_memory().dtype.size()), name));
    let (mut infos, mut start) = (Vec::new(), 0_usize);
    for &(name, x) in &entries {
        ensure!(name != RESERVED, File, "the format keeps the name {name:?} for itself");
        let Memory { dtype, extents, .. } = x.in_memory();
        let &(code, _) = CODES.iter().find(|(_, known)| *known == dtype).ok_or_else(|| {
            error!(File, "safetensors has no type for {dtype}, which {name:?} holds; save as .npz")
        })?;
        let end = start.saturating_add(extents.count().saturating_mul(dtype.size()));
        infos.push((
            name.into(),
            TensorInfo { dtype: code, shape: extents.to_vec(), data_offsets: (start, end) },
        ));
        start = end;
    }
    let mut header = serde_json::to_vec(&Metadata::new(None, infos).map_err(fault)?).map_err(fault)?;
    header.resize(header.len().next_multiple_of(PREFIX), b' ');
    let size = header.len() as u64;
    ensure!(size <= LONGEST, File, "the header would have {size} bytes, and the limit is {LONGEST}");
    writer.write_all(&size.to_le_bytes()).and_then(|()| writer.write_all(&header)).map_err(fault)?;
    entries.into_iter().try_for_each(|(_, x)| elements::write(writer, x))
}
