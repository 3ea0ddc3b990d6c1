//! The header of a `.npy` file. `ndarray-npy` parses it, but would believe its length and follow any nesting.

use std::io::{Read, Write};

use ndarray_npy::npy::header::{Header, Layout};
use py_literal::Value;

use crate::element::DType;
use crate::error::{Result, ensure, error};
use crate::files::disk::fault;
use crate::files::elements::Encoding;
use crate::strided::Memory;

const MAGIC: &[u8] = b"\x93NUMPY";
/// Well above the 10,000 bytes that NumPy itself accepts.
const LONGEST: u32 = 1 << 16;

#[rustfmt::skip]
const CODES: [(&str, DType); 14] = [
    ("b1", DType::Bool), ("u1", DType::U8), ("u2", DType::U16), ("u4", DType::U32), ("u8", DType::U64),
    ("i1", DType::I8), ("i2", DType::I16), ("i4", DType::I32), ("i8", DType::I64),
    ("f2", DType::F16), ("f4", DType::F32), ("f8", DType::F64), ("c8", DType::Complex32), ("c16", DType::Complex64),
];

/// What a header says, and its length.
pub fn read(reader: &mut dyn Read) -> Result<(Encoding, u64)> {
    let mut bytes = Vec::new();
    let mut extend = |bytes: &mut Vec<u8>, count: u32| {
        let (wanted, _) =
            (bytes.len() + count as usize, reader.take(count.into()).read_to_end(bytes).map_err(fault)?);
        ensure!(!bytes.starts_with(b"PK"), File, "it is a zip archive; `npy::load_npz` reads a .npz file");
        ensure!(bytes.iter().zip(MAGIC).all(|(a, b)| a == b), File, "it does not start as a .npy file does");
        ensure!(
            bytes.len() == wanted,
            File,
            "the header is truncated: it has {} of {wanted} bytes",
            bytes.len()
        );
        Ok(())
    };
    extend(&mut bytes, 8)?;
    let width = if bytes[6] == 1 { 2 } else { 4 };
    extend(&mut bytes, width)?;
    let (start, len) = (bytes.len(), bytes[8..].iter().rfold(0, |len, &byte| len << 8 | u32::from(byte)));
    ensure!(len <= LONGEST, File, "the header claims {len} bytes, and the limit is {LONGEST}");
    extend(&mut bytes, len)?;

    let text = &mut bytes[start..];
    // A list of fields starts a value. The bracket of a time's unit, as in `M8[s]`, follows a digit.
    let has_fields = text.windows(2).any(|pair| pair[1] == b'[' && !pair[0].is_ascii_digit());
    ensure!(!has_fields, File, "it holds records, and a tensor holds numbers; save each field as an array");
    ensure!(text.iter().filter(|byte| b"({[".contains(byte)).count() <= 3, File, "the header is damaged");
    // Python 2 wrote extents such as `3L`.
    for at in 1..text.len() {
        if text[at] == b'L' && text[at - 1].is_ascii_digit() {
            text[at] = b' ';
        }
    }
    let header = Header::from_reader(&mut &bytes[..]).map_err(fault)?;
    let name =
        header.type_descriptor.as_string().ok_or_else(|| error!(File, "the header names no element type"))?;
    let code = name.trim_start_matches(['<', '>', '|', '=']);
    let &(_, dtype) = CODES.iter().find(|(known, _)| *known == code).ok_or_else(|| {
        let what = match code.chars().next() {
            Some('S' | 'U') => "strings",
            Some('O') => "Python objects",
            Some('V') => "raw records",
            Some('M' | 'm') => "dates or times",
            Some('c') => "complex numbers",
            _ => "elements",
        };
        error!(
            File,
            "it holds {what} of type '{name}', and a tensor holds bools, integers or floats of up to 64 bits"
        )
    })?;
    let encoding = Encoding {
        is_big_endian: name.starts_with('>') || cfg!(target_endian = "big") && !name.starts_with('<'),
        is_column_major: header.layout.is_fortran(),
        ..Encoding::new(dtype, &header.shape)?
    };
    Ok((encoding, bytes.len() as u64))
}

pub fn write(writer: &mut dyn Write, Memory { dtype, extents, .. }: &Memory) -> Result<()> {
    let (code, _) = CODES
        .iter()
        .find(|(_, known)| known == dtype)
        .ok_or_else(|| error!(File, "NumPy has no type for {dtype}; cast to f32, or save as safetensors"))?;
    let type_descriptor = Value::String(format!("{}{code}", if dtype.size() == 1 { '|' } else { '<' }));
    let header = Header { type_descriptor, layout: Layout::Standard, shape: extents.to_vec() };
    writer.write_all(&header.to_bytes().map_err(fault)?).map_err(fault)
}
