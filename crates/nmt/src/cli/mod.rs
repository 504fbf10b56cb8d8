//! The command line: one module for each command.

mod analyze;
mod rescore;
mod serve;
mod train;
mod translate;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use hiero_console::{CALLER_VERSION, CommonFlags, Console};
use hiero_text::{Error, Result};
use tch::Tensor;

use crate::backend::{Backend, DeviceChoice, Precision};
use crate::model::Model;
use crate::sides::LanguageFile;
use crate::vocabulary::Language;

/// A multilingual Transformer that translates zero-shot.
///
/// Any input may be compressed, and `-` is standard input.
#[derive(Parser)]
#[command(name = "hiero-nmt", bin_name = "hiero nmt", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Where to compute; auto takes CUDA when there is a GPU
    #[arg(long, global = true, default_value = "auto", display_order = 800)]
    device: DeviceChoice,
    /// The precision of matrix products; auto is bf16 on a GPU and f32 on a CPU
    #[arg(long, global = true, default_value = "auto", display_order = 801)]
    precision: Precision,
    #[command(flatten)]
    common: CommonFlags,
}

#[derive(Subcommand)]
enum Command {
    Train(Box<train::Train>),
    Translate(translate::Translate),
    Rescore(rescore::Rescore),
    Analyze(analyze::Analyze),
    #[command(hide = true)]
    Serve(serve::Serve),
}

#[derive(clap::Args)]
struct ModelFlag {
    /// A directory that `hiero nmt train` wrote
    #[arg(long, value_name = "NMT")]
    model: PathBuf,
}

impl ModelFlag {
    fn open(&self, backend: Backend) -> Result<(Model, Tensor)> {
        let model = Model::open(&self.model, backend)?;
        model.read_weights(&self.model).map(|weights| (model, weights))
    }
}

#[derive(clap::Args)]
struct DirectionFlags {
    /// The source language
    #[arg(long, value_name = "LANGUAGE")]
    from: String,
    /// The candidates' language
    #[arg(long, value_name = "LANGUAGE")]
    to: String,
}

impl DirectionFlags {
    fn within(&self, model: &Model) -> Result<(Language, Language)> {
        Ok((model.manifest.language(&self.from)?, model.manifest.target(&self.to)?))
    }
}

fn is_language(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
}

fn language_file(text: &str) -> Result<LanguageFile, &'static str> {
    let (language, path) = text
        .split_once(':')
        .filter(|(language, path)| is_language(language) && !path.is_empty())
        .ok_or("expected a language and a file, as in de:train.de")?;
    Ok(LanguageFile { language: language.to_owned(), path: path.into() })
}

/// A file's name may hold commas and colons, unless that makes two readings.
fn two_files(text: &str) -> Result<[LanguageFile; 2], &'static str> {
    let split = |(at, _)| {
        Some([language_file(&text[..at]).ok()?, language_file(text[at + 1..].trim_start()).ok()?])
    };
    let mut readings = text.match_indices(',').filter_map(split);
    match (readings.next(), readings.next()) {
        (Some(files), None) => Ok(files),
        _ => Err("expected two languages with a file each, as in de:train.de,en:train.en"),
    }
}

pub fn main() -> ExitCode {
    let cli = Cli::parse();
    // tch reports libtorch's errors, such as a GPU out of memory, by panicking.
    std::panic::set_hook(Box::new(|panic| {
        let message = panic.payload_as_str().unwrap_or_default();
        eprintln!("error: {}", message.split("\\n").next().unwrap_or_default());
        std::process::exit(1);
    }));
    cli.common.run(|console| run(cli.command, cli.device, cli.precision, console))
}

fn run(
    command: Command,
    device: DeviceChoice,
    precision: Precision,
    console: &Console,
) -> Result<()> {
    let version = env!("CARGO_PKG_VERSION");
    if let Some(caller) = std::env::var(CALLER_VERSION).ok().filter(|caller| caller != version) {
        return Err(Error::Invalid(format!(
            "hiero is version {caller}, but hiero-nmt is {version}; run `scripts/setup-nmt` in the sources of {caller}"
        )));
    }
    let backend = Backend::new(device, precision)?;
    tch::set_num_threads(rayon::current_num_threads() as i32);
    match command {
        Command::Train(command) => command.run(backend, console),
        Command::Translate(command) => command.run(backend),
        Command::Rescore(command) => command.run(backend, console),
        Command::Analyze(command) => command.run(backend, console),
        Command::Serve(command) => command.run(backend),
    }
}
