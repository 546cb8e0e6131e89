//! `chunkpass`: the command line. Each command has a file or folder of its own.

mod count;
mod eval;
mod files;
mod grep;
mod info;
mod inputs;
mod manual;
mod parse;
mod sweep;
mod train;
mod train_chunker;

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
    Grep(Box<grep::Grep>),
    Train(train::Train),
    TrainChunker(train_chunker::TrainChunker),
    Eval(eval::Eval),
    Info(info::Info),
    Count(count::Count),
    Sweep(sweep::Sweep),
    Completions(manual::Completions),
    Man(manual::Man),
}

fn main() -> ExitCode {
    let result = match Command::parse() {
        Command::Parse(command) => command.run(),
        Command::Grep(command) => command.run(),
        Command::Count(command) => command.run(),
        Command::Info(command) => command.run().map(|()| ExitCode::SUCCESS),
        Command::Sweep(command) => command.run().map(|()| ExitCode::SUCCESS),
        Command::Completions(command) => command.run().map(|()| ExitCode::SUCCESS),
        Command::Man(command) => command.run().map(|()| ExitCode::SUCCESS),
        Command::TrainChunker(command) => command.run().map(|()| ExitCode::SUCCESS),
        Command::Train(command) => command.run().map(|()| ExitCode::SUCCESS),
        Command::Eval(command) => command.run().map(|()| ExitCode::SUCCESS),
    };
    match result {
        Ok(code) => code,
        Err(error) if is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            say(format_args!("chunkpass: {error:#}"));
            ExitCode::FAILURE
        }
    }
}

/// Whoever reads our output has seen enough, which is no fault.
fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}

/// A number with its noun.
fn some(count: u64, thing: &str) -> String {
    format!("{count} {thing}{}", if count == 1 { "" } else { "s" })
}

/// One line on standard error. If nobody reads that any more, the work goes on.
fn say(line: impl std::fmt::Display) {
    let _ = io::stderr().write_all(format!("{line}\n").as_bytes());
}
