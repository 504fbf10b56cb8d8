//! The `hiero nmt` commands, which both `hiero` and `hiero-nmt` contain. Only the latter links
//! libtorch.
//!
//! `hiero` runs them itself on a CPU, and delegates to `hiero-nmt` for training, a GPU or bf16.

mod analyze;
mod flags;
mod libtorch;
mod rescore;
mod train;
mod train_settings;
mod translate;

use std::process::ExitCode;

use clap::Parser;
use hiero_io::{Error, Result};
use hiero_neural::Translator;

pub use flags::{DeviceChoice, DeviceFlags, Precision};
pub use libtorch::Libtorch;
pub(crate) use libtorch::would_use_gpu;
pub(crate) use train_settings::TransformerSettings;

use crate::console::{CommonFlags, Console, print};
use libtorch::{check_starts, find_program, may_have_gpu};

#[derive(clap::Args)]
#[command(version)]
pub(crate) struct Nmt {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    device: DeviceFlags,
}

#[derive(clap::Subcommand)]
enum Command {
    Train(Box<train::Train>),
    Translate(translate::Translate),
    Rescore(rescore::Rescore),
    Analyze(analyze::Analyze),
    /// Print the device that --device selects. `hiero experiment` asks this before any training.
    #[command(hide = true)]
    Device,
}

impl Nmt {
    /// Runs the command in `hiero`, or replaces this process with `hiero-nmt` if the command needs
    /// libtorch or could use a GPU.
    pub fn run_or_delegate(self, console: &Console) -> Result<()> {
        let DeviceFlags { device, precision } = self.device;
        let needs_libtorch = matches!(self.command, Command::Train(_))
            || device == DeviceChoice::Cuda
            || precision == Precision::Bf16;
        let program = if needs_libtorch {
            Some(find_program()?)
        } else if device == DeviceChoice::Auto
            && may_have_gpu()
            && let Ok(program) = find_program()
        {
            check_starts(&program)
                .map_err(|error| Error::Invalid(format!("{error}, or add --device cpu")))?;
            Some(program)
        } else {
            None
        };
        program
            .map_or_else(|| self.run(None, console), |program| Err(libtorch::delegate_to(&program)))
    }

    fn run(self, libtorch: Option<&dyn Libtorch>, console: &Console) -> Result<()> {
        let open = |model: &flags::ModelFlag| match libtorch {
            Some(libtorch) => libtorch.open(&model.directory),
            None => Translator::open(&model.directory),
        };
        match self.command {
            Command::Train(command) => {
                command.run(libtorch.expect("`hiero` hands training over"), console)
            }
            Command::Translate(command) => command.run(open(&command.model)?, console),
            Command::Rescore(command) => command.run(&open(&command.model)?, console),
            Command::Analyze(command) => command.run(&open(&command.model)?, console),
            Command::Device => {
                let is_on_gpu = libtorch.is_some_and(Libtorch::is_on_gpu);
                print(if is_on_gpu { libtorch::GPU } else { "cpu" })
            }
        }
    }
}

/// A multilingual Transformer that translates zero-shot.
///
/// Any input may be compressed, and `-` is standard input.
#[derive(Parser)]
#[command(name = "hiero-nmt", bin_name = "hiero nmt")]
struct NmtProgram {
    #[command(flatten)]
    nmt: Nmt,
    #[command(flatten)]
    common: CommonFlags,
}

/// The main function of `hiero-nmt`. `start` initializes libtorch on the requested device.
pub fn main_with_libtorch<L: Libtorch>(start: impl FnOnce(DeviceFlags) -> Result<L>) -> ExitCode {
    let NmtProgram { nmt, common } = NmtProgram::parse();
    common.run(|console| {
        libtorch::check_caller_version()?;
        let libtorch = start(nmt.device)?;
        nmt.run(Some(&libtorch), console)
    })
}
