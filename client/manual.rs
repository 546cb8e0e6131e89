//! `chunkpass completions` and `chunkpass man`: both come from the definitions of the flags.

use anyhow::{Context, Result};
use clap::CommandFactory;
use std::{io::Write, path::PathBuf};

/// Print a shell's completion script
#[derive(clap::Args)]
pub struct Completions {
    shell: clap_complete::Shell,
}

/// Print the man page, or write one for each command
#[derive(clap::Args)]
pub struct Man {
    /// Where to write them, such as ~/.local/share/man/man1
    #[arg(value_name = "DIR")]
    directory: Option<PathBuf>,
}

impl Completions {
    pub fn run(self) -> Result<()> {
        let mut script = vec![];
        clap_complete::generate(self.shell, &mut crate::Command::command(), "chunkpass", &mut script);
        Ok(std::io::stdout().write_all(&script)?)
    }
}

impl Man {
    pub fn run(self) -> Result<()> {
        let command = crate::Command::command();
        let Some(directory) = self.directory else {
            return Ok(clap_mangen::Man::new(command).render(&mut std::io::stdout())?);
        };
        let written = std::fs::create_dir_all(&directory).and_then(|()| clap_mangen::generate_to(command, &directory));
        written.with_context(|| format!("cannot write to {}", directory.display()))
    }
}
