//! Opens and replaces files, and names them in errors.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::iter::successors;
use std::path::Path;

use atomic_write_file::AtomicWriteFile;

use crate::error::{Cause, Error, Result, ensure, error};

/// As many as Linux follows.
const MOST_LINKS: usize = 40;

/// A failure of the system, or of the crate that knows a format.
pub fn fault(cause: impl Into<Cause>) -> Error {
    let cause = cause.into();
    error!(File, "{cause}").with_source(cause)
}

/// Calls `read` with a file and, unless it is a pipe or a device, its length.
pub fn load<X>(path: &Path, read: impl FnOnce(File, Option<u64>) -> Result<X>) -> Result<X> {
    let opened = File::open(path).and_then(|file| Ok((file.metadata()?, file))).map_err(fault);
    opened
        .and_then(|(facts, file)| read(file, facts.is_file().then_some(facts.len())))
        .map_err(|error| error.within(format_args!("cannot load {}", path.display())))
}

/// Lets `write` fill a new file, which then takes the place of any old one in one step.
pub fn save(path: &Path, write: impl FnOnce(&mut BufWriter<&File>) -> Result<()>) -> Result<()> {
    let replace = || {
        // A link stays, and its target is replaced, or made.
        let targets =
            successors(Some(path.to_owned()), |link| Some(link.with_file_name(link.read_link().ok()?)));
        let path = targets.take(1 + MOST_LINKS).find(|path| !path.is_symlink());
        let path = path.ok_or_else(|| error!(File, "its links go in a circle"))?;
        if let Ok(old) = path.metadata() {
            ensure!(old.is_file(), File, "it is not a regular file");
            ensure!(!old.permissions().readonly(), File, "it is read-only");
            // A rename would ask only for the right to write to the folder.
            File::options().write(true).open(&path).map_err(fault)?;
        }
        // A final `/` is no part of the name, so the file before it would be replaced.
        let ends_in = |name: &OsStr| path.as_os_str().as_encoded_bytes().ends_with(name.as_encoded_bytes());
        ensure!(path.file_name().is_some_and(ends_in), File, "it is the path of a folder");
        let file = AtomicWriteFile::open(path).map_err(fault)?;
        let mut writer = BufWriter::new(file.as_file());
        write(&mut writer)?;
        writer.flush().map_err(fault)?;
        drop(writer);
        file.commit().map_err(fault)
    };
    replace().map_err(|error| error.within(format_args!("cannot save {}", path.display())))
}
