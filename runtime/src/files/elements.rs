//! Moves elements between a stream of bytes and memory, a block at a time where their orders differ.

use std::io::{ErrorKind, Read, Write};
use std::slice;

use super::disk::fault;
use super::savable::Savable;
use crate::element::DType;
use crate::error::{Error, Result, ensure, error};
use crate::run::elements::copy_memory;
use crate::simd::LINE;
use crate::strided::{Extents, MAX_RANK, Memory};
use crate::tensor::{AnyTensor, Buffer};

/// The bytes that are reordered at once. They stay in the cache.
const BLOCK: usize = 1 << 20;
/// A block may be one part in this many instead, if it would otherwise use only a little of each cache line.
const PASSES: usize = 16;
/// A stream of unknown length must give one byte in this many before the memory for all of them is taken.
const PROOF: u64 = 16;

/// What is known of the bytes that a stream has left.
#[derive(Clone, Copy)]
pub struct Left {
    pub most: u64,
    /// Whether the memory for that many may be taken on trust.
    pub is_believed: bool,
}

impl Left {
    pub fn of(len: Option<u64>) -> Self {
        Self { most: len.unwrap_or(u64::MAX), is_believed: len.is_some() }
    }
}

/// How a header says that its elements are stored.
#[derive(Clone, Copy)]
pub struct Encoding {
    pub dtype: DType,
    pub extents: Extents,
    pub is_big_endian: bool,
    pub is_column_major: bool,
}

impl Encoding {
    /// In row-major order, and with the low byte first.
    pub fn new(dtype: DType, shape: &[usize]) -> Result<Self> {
        ensure!(dtype.is_enabled(), File, "it holds complex numbers, which need the feature `complex`");
        let extents = Extents::new(shape).map_err(|error| error!(File, "{error}"))?;
        let fits =
            extents.count().checked_mul(dtype.size()).is_some_and(|bytes| bytes <= isize::MAX as usize);
        ensure!(fits, File, "the size of shape {extents} overflows");
        Ok(Self { dtype, extents, is_big_endian: false, is_column_major: false })
    }

    fn len(&self) -> u64 {
        (self.extents.count() * self.dtype.size()) as u64
    }

    fn shortfall(&self, found: u64) -> Error {
        let (Self { dtype, extents, .. }, len) = (self, self.len());
        error!(
            File,
            "the data is truncated: shape {extents} of {dtype} needs {len} bytes, but there are {found}"
        )
    }

    /// Reads the elements, and nothing after them.
    pub fn read(&self, reader: &mut dyn Read, left: Left) -> Result<AnyTensor> {
        if left.most < self.len() {
            return Err(self.shortfall(left.most));
        }
        let (mut proof, wanted) = (Vec::new(), if left.is_believed { 0 } else { self.len() / PROOF });
        let found = reader.take(wanted).read_to_end(&mut proof).map_err(fault)? as u64;
        if found < wanted {
            return Err(self.shortfall(found));
        }
        let mut buffer = Buffer::blank(self.dtype, self.extents)?;
        let (mut reader, mut memory) = (proof.chain(reader).take(self.len()), buffer.memory_mut());
        let mut fill = |bytes: &mut [u8]| {
            reader.read_exact(bytes).map_err(|cause| match cause.kind() {
                ErrorKind::UnexpectedEof => self.shortfall(self.len() - reader.limit()),
                _ => fault(cause),
            })?;
            if self.dtype == DType::Bool {
                bytes.iter_mut().for_each(|byte| *byte = u8::from(*byte != 0));
            } else if self.is_big_endian != cfg!(target_endian = "big") {
                swap(bytes, self.dtype);
            }
            Ok(())
        };
        if self.is_column_major {
            let (mut sizes, first) = (*memory.extents.slots(), memory.extents.slot_of(0));
            sizes[first..].reverse();
            memory.strides[first..].reverse();
            memory.extents = Extents::of_slots(sizes, memory.extents.rank());
        }
        // SAFETY: the buffer's elements are distinct and initialised, and so are those of a block. A block that
        // `fill` has failed on is dropped unseen, and any other holds valid values.
        unsafe {
            if memory.is_dense() {
                fill(bytes_of(&memory))?;
            } else {
                each_block(&memory, |part, block| {
                    fill(bytes_of(block)).and_then(|()| copy_memory(block, part))
                })?;
            }
        }
        Ok(AnyTensor(buffer))
    }
}

/// Writes the elements in row-major order, with the low byte first.
pub fn write(writer: &mut dyn Write, x: &dyn Savable) -> Result<()> {
    let memory = x.in_memory();
    if memory.is_dense() && cfg!(target_endian = "little") {
        // SAFETY: the elements are contiguous, and `x` is borrowed.
        let bytes =
            unsafe { slice::from_raw_parts(memory.ptr, memory.extents.count() * memory.dtype.size()) };
        return writer.write_all(bytes).map_err(fault);
    }
    each_block(&memory, |part, block| {
        // SAFETY: `x` is borrowed, and the block is initialised memory of its own with the extents of the part.
        let bytes = unsafe { copy_memory(part, block).map(|()| bytes_of(block)) }?;
        if cfg!(target_endian = "big") {
            swap(bytes, block.dtype);
        }
        writer.write_all(bytes).map_err(fault)
    })
}

/// # Safety
/// The elements are contiguous and initialised, and nothing else uses them for `'a`.
unsafe fn bytes_of<'a>(memory: &Memory) -> &'a mut [u8] {
    // SAFETY: the caller's promise.
    unsafe { slice::from_raw_parts_mut(memory.ptr, memory.extents.count() * memory.dtype.size()) }
}

fn swap(bytes: &mut [u8], dtype: DType) {
    match dtype.part().size() {
        2 => bytes.as_chunks_mut().0.iter_mut().for_each(|x| *x = u16::from_be_bytes(*x).to_le_bytes()),
        4 => bytes.as_chunks_mut().0.iter_mut().for_each(|x| *x = u32::from_be_bytes(*x).to_le_bytes()),
        8 => bytes.as_chunks_mut().0.iter_mut().for_each(|x| *x = u64::from_be_bytes(*x).to_le_bytes()),
        _ => {}
    }
}

/// Calls `visit` with each part of `whole` in row-major order, and with a contiguous block of the same extents.
fn each_block(whole: &Memory, mut visit: impl FnMut(&Memory, &Memory) -> Result<()>) -> Result<()> {
    let (count, size) = (whole.extents.count(), whole.dtype.size());
    let outermost =
        (0..MAX_RANK).find(|&slot| whole.extents.slots()[slot] > 1).filter(|&slot| whole.strides[slot] == 1);
    let lines = outermost.map_or(0, |slot| (count / whole.extents.slots()[slot]).saturating_mul(LINE / size));
    let most = lines.min(count.div_ceil(PASSES)).max(BLOCK / size).min(count);
    let (mut room, mut parts) = (Buffer::zeroed(whole.dtype, Extents::new(&[most])?)?, vec![*whole]);
    while let Some(part) = parts.pop() {
        let sizes = part.extents.slots();
        match (0..MAX_RANK).find(|&slot| sizes[slot] > 1).filter(|_| part.extents.count() > most) {
            Some(slot) => parts.extend(
                [sizes[slot] / 2..sizes[slot], 0..sizes[slot] / 2].map(|half| part.narrowed(slot, half)),
            ),
            None => visit(&part, &Memory::dense(room.memory_mut().ptr, part.dtype, part.extents))?,
        }
    }
    Ok(())
}
