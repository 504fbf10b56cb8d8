//! The `hiero` program's argument parser, with a module for each command.
//!
//! Doc comments on clap's types and fields are the text of `--help`.

mod align;
mod combine;
mod compare;
mod completions;
mod decode;
mod demo;
mod experiment;
mod extract;
mod grammar;
mod info;
mod learn;
mod lm;
mod rerank;
mod score;
mod serve;
mod ship;
mod tokenize;
mod train;
mod translate;
mod tune;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use hiero_io::Result;

use crate::console::{CommonFlags, Console};
use crate::invocation;
use crate::nmt::Nmt;

/// Hierarchical phrase-based machine translation.
///
/// Any input may be compressed, and `-` is standard input. Try `hiero demo` first.
#[derive(Parser)]
#[command(name = "hiero", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    common: CommonFlags,
}

#[derive(Subcommand)]
enum Command {
    Demo(demo::Demo),
    Train(Box<train::Train>),
    Decode(decode::Decode),
    Translate(translate::Translate),
    Serve(serve::Serve),
    Learn(learn::Learn),
    Score(score::Score),
    Info(info::Info),
    Combine(combine::Combine),
    Ship(ship::Ship),
    Experiment(experiment::Experiment),
    Compare(compare::Compare),
    /// Split raw text into tokens
    #[command(after_help = "Example:\n  hiero tokenize raw.en > tokens.en")]
    Tokenize(tokenize::Filter),
    /// Join tokens into readable text
    #[command(after_help = "Example:\n  hiero detokenize tokens.en > raw.en")]
    Detokenize(tokenize::Filter),
    Align(align::Align),
    #[command(subcommand)]
    Lm(lm::Lm),
    Extract(extract::Extract),
    #[command(subcommand)]
    Grammar(grammar::GrammarCommand),
    Tune(tune::Tune),
    #[command(subcommand)]
    Rerank(rerank::Rerank),
    /// Train and use a multilingual Transformer, which translates zero-shot
    Nmt(Box<Nmt>),
    Completions(completions::Completions),
}

/// Runs the command that the process was called with.
pub fn main() -> ExitCode {
    exit_status().into()
}

/// Runs the command of an interpreter's `script`, which got these `arguments` after its own name.
/// Returns the exit status. It may be called once in a process.
pub fn main_of_script(script: PathBuf, arguments: Vec<OsString>) -> u8 {
    invocation::set(script, arguments);
    exit_status()
}

fn exit_status() -> u8 {
    let cli = Cli::parse_from(["hiero".into()].into_iter().chain(invocation::arguments()));
    cli.common.run(|console| run(cli, console))
}

fn run(cli: Cli, console: &Console) -> Result<()> {
    match cli.command {
        Command::Demo(command) => command.run(console),
        Command::Train(command) => command.run(console),
        Command::Decode(command) => command.run(console),
        Command::Translate(command) => command.run(console),
        Command::Serve(command) => command.run(console),
        Command::Learn(command) => command.run(console),
        Command::Ship(command) => command.run(console),
        Command::Score(command) => command.run(console),
        Command::Info(command) => command.run(),
        Command::Combine(command) => command.run(console),
        Command::Compare(command) => command.run(console),
        Command::Experiment(command) => command.run(cli.common, console),
        Command::Tokenize(command) => command.run(hiero_tokenize::tokenize),
        Command::Detokenize(command) => command.run(hiero_tokenize::detokenize),
        Command::Align(command) => command.run(console),
        Command::Lm(command) => command.run(console),
        Command::Extract(command) => command.run(console),
        Command::Grammar(command) => command.run(console),
        Command::Tune(command) => command.run(console),
        Command::Rerank(command) => command.run(console),
        Command::Completions(command) => command.run(Cli::command()),
        Command::Nmt(command) => command.run_or_delegate(console),
    }
}
