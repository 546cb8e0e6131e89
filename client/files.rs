//! Checks on the paths that a command is given.

use anyhow::{Context, Result, ensure};
use std::path::{Path, PathBuf};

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

/// Refuses to replace a file that has something in it.
pub fn check_replaceable(path: &Path, force: bool) -> Result<()> {
    let taken = path.metadata().is_ok_and(|found| found.is_file() && found.len() > 0);
    ensure!(force || !taken, "{} exists; add --force to replace it", path.display());
    Ok(())
}
