//! `chunkpass`: the command line. Each command has a file or folder of its own.

mod eval;
mod files;
mod parse;
mod train;

use clap::Parser;
use std::{
    io::{self, Write},
    process::ExitCode,
};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Turns text into Universal Dependencies trees
#[derive(Parser)]
#[command(name = "chunkpass", version)]
enum Command {
    Parse(Box<parse::Parse>),
    Train(train::Train),
    Eval(eval::Eval),
}

fn main() -> ExitCode {
    let result = match Command::parse() {
        Command::Parse(command) => command.run(),
        Command::Train(command) => command.run().map(|()| ExitCode::SUCCESS),
        Command::Eval(command) => command.run().map(|()| ExitCode::SUCCESS),
    };
    result.unwrap_or_else(|error| match error.downcast_ref::<io::Error>() {
        // Whoever reads our output has seen enough.
        Some(error) if error.kind() == io::ErrorKind::BrokenPipe => ExitCode::SUCCESS,
        _ => {
            say(format_args!("chunkpass: {error:#}"));
            ExitCode::FAILURE
        }
    })
}

/// One line on standard error. If nobody reads that any more, the work goes on.
fn say(line: impl std::fmt::Display) {
    let _ = io::stderr().write_all(format!("{line}\n").as_bytes());
}
