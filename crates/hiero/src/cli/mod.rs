//! The command line: one module for each command. This is not part of the library's API.

mod align;
mod console;
mod decode;
mod demo;
mod grammar;
mod lm;
mod rerank;
mod score;
mod system;
mod tokenize;
mod train;
mod tune;

use std::io::ErrorKind;
use std::ops::RangeInclusive;
use std::process::ExitCode;

use clap::builder::RangedU64ValueParser;
use clap::{Parser, Subcommand};

use crate::{Error, Result};
use console::Console;

/// Hierarchical phrase-based machine translation.
///
/// Any input may be gzipped, and `-` is standard input. Try `hiero demo` first.
#[derive(Parser)]
#[command(name = "hiero", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Threads to use [default: all cores]
    #[arg(long, global = true, value_name = "N", value_parser = within(1..=1024), display_order = 900)]
    threads: Option<usize>,
    /// Show no progress or summaries, only warnings and errors
    #[arg(long, global = true, display_order = 901)]
    quiet: bool,
}

#[derive(Subcommand)]
enum Command {
    Demo(demo::Demo),
    Train(train::Train),
    Decode(decode::Decode),
    Score(score::Score),
    /// Split raw text into tokens
    #[command(after_help = "Example:\n  hiero tokenize raw.en > tokens.en")]
    Tokenize(tokenize::Filter),
    /// Join tokens into readable text
    #[command(after_help = "Example:\n  hiero detokenize tokens.en > raw.en")]
    Detokenize(tokenize::Filter),
    Align(align::Align),
    #[command(subcommand)]
    Lm(lm::Lm),
    Extract(grammar::Extract),
    #[command(subcommand)]
    Grammar(grammar::GrammarCommand),
    Tune(tune::Tune),
    #[command(subcommand)]
    Rerank(rerank::Rerank),
}

/// Parses a count that must lie in `range`.
fn within(range: RangeInclusive<usize>) -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(*range.start() as u64..=*range.end() as u64)
}

/// Runs the command that the process was called with.
pub fn main() -> ExitCode {
    let cli = Cli::parse();
    let console = Console::new(cli.quiet);
    let outcome = run(cli, &console);
    console.clear();
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        // The reader has what it wanted, as in `hiero decode | head -1`.
        Err(Error::Io { cause, .. }) if cause.kind() == ErrorKind::BrokenPipe => ExitCode::SUCCESS,
        Err(error) => {
            console.always(&format!("error: {error}"));
            ExitCode::FAILURE
        }
    }
}

fn run(cli: Cli, console: &Console) -> Result<()> {
    let threads = rayon::ThreadPoolBuilder::new().num_threads(cli.threads.unwrap_or(0));
    threads
        .build_global()
        .map_err(|cause| Error::Invalid(format!("cannot start threads: {cause}")))?;
    match cli.command {
        Command::Demo(command) => command.run(console),
        Command::Train(command) => command.run(console),
        Command::Decode(command) => command.run(),
        Command::Score(command) => command.run(console),
        Command::Tokenize(command) => command.run(hiero_tokenize::tokenize),
        Command::Detokenize(command) => command.run(hiero_tokenize::detokenize),
        Command::Align(command) => command.run(console),
        Command::Lm(command) => command.run(console),
        Command::Extract(command) => command.run(console),
        Command::Grammar(command) => command.run(),
        Command::Tune(command) => command.run(console),
        Command::Rerank(command) => command.run(console),
    }
}
