//! Checks and opens the paths that a command is given.

use anyhow::{Context, Result, ensure};
use same_file::Handle;
use std::{
    fs::File,
    io::{Seek, SeekFrom},
    path::{Path, PathBuf},
};

/// Fails now, not after hours of work, if `output` is one of the inputs or has no folder to be in.
pub fn check_output<'a>(output: &Path, inputs: impl IntoIterator<Item = &'a PathBuf>) -> Result<()> {
    let folder = std::path::absolute(output)?.parent().map(Path::to_owned).unwrap_or_default();
    folder.metadata().with_context(|| format!("cannot write {}", output.display()))?;
    ensure!(!output.is_dir(), "cannot write {}: it is a directory", output.display());
    for input in inputs {
        let same = output.is_file() && input.is_file() && same_file::is_same_file(output, input)?;
        ensure!(!same, "{} is also an input; choose another output", output.display());
    }
    Ok(())
}

/// The file to write in one piece. A link is written through, as the shell would.
pub fn whole_file<'a>(output: &Path, inputs: impl IntoIterator<Item = &'a PathBuf>, force: bool) -> Result<PathBuf> {
    check_output(output, inputs)?;
    let is_stream = output == Path::new("-") || output.metadata().is_ok_and(|found| !found.is_file());
    ensure!(!is_stream, "cannot write {}: name a regular file", output.display());
    check_replaceable(output, force)?;
    Ok(if output.is_symlink() { output.canonicalize().unwrap_or(output.into()) } else { output.into() })
}

pub fn is_stdin(path: &Path) -> bool {
    Handle::stdin().is_ok_and(|stdin| path.is_file() && Handle::from_path(path).is_ok_and(|file| file == stdin))
}

/// Refuses to replace a file that has something in it.
pub fn check_replaceable(path: &Path, force: bool) -> Result<()> {
    let taken = path.metadata().is_ok_and(|found| found.is_file() && found.len() > 0);
    ensure!(force || !taken, "{} exists; add --force to replace it", path.display());
    Ok(())
}

/// Opens a file to go on after its first `length` bytes.
pub fn open_at(path: &Path, length: u64) -> Result<File> {
    let mut file = File::options()
        .write(true)
        .create(true)
        .truncate(length == 0)
        .open(path)
        .with_context(|| format!("cannot write {}", path.display()))?;
    if length > 0 {
        ensure!(
            file.metadata()?.len() >= length,
            "cannot resume: {} is shorter than it was; --force without --resume starts again",
            path.display()
        );
        file.set_len(length)?;
        file.seek(SeekFrom::End(0))?;
    }
    Ok(file)
}
