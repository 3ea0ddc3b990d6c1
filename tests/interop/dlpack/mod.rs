//! DLPack against C code built on the official header. NumPy has its turn in `examples/python`.

mod c_library;
mod exchange;
mod import;
