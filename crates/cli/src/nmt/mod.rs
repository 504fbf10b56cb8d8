//! The `hiero nmt` commands, which both `hiero` and `hiero-nmt` contain. Only the latter links
//! libtorch.
//!
//! `hiero` runs them itself on a CPU, and delegates to `hiero-nmt` for a GPU.

mod analyze;
mod flags;
mod gpu;
mod libtorch;
mod planning;
mod rescore;
mod train;
mod train_settings;
mod translate;

use std::path::Path;
use std::process::ExitCode;

use clap::Parser;
use hiero_io::Result;
use hiero_neural::{Cpu, Device, Translator};

pub use flags::{DeviceChoice, DeviceFlags};
pub use gpu::Gpu;
pub(crate) use libtorch::would_train_on_gpu;
pub(crate) use train_settings::TransformerSettings;

use crate::console::{CommonFlags, Console, print};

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
    /// Runs the command in `hiero`, or replaces this process with `hiero-nmt` if it is for a GPU.
    pub fn run_or_delegate(self, console: &Console) -> Result<()> {
        let (flags, is_training) = (self.device, matches!(self.command, Command::Train(_)));
        match libtorch::program_for(flags, is_training)? {
            Some(program) => Err(libtorch::delegate_to(&program)),
            None => self.run(
                &Cpu::new(flags.precision),
                |it| Translator::open(it, flags.precision),
                console,
            ),
        }
    }

    /// `open` opens a model's directory to run on `device`.
    fn run(
        self,
        device: &dyn Device,
        open: impl Fn(&Path) -> Result<Translator>,
        console: &Console,
    ) -> Result<()> {
        match self.command {
            Command::Train(command) => command.run(device, console),
            Command::Translate(command) => command.run(open(&command.model.directory)?, console),
            Command::Rescore(command) => command.run(&open(&command.model.directory)?, console),
            Command::Analyze(command) => command.run(&open(&command.model.directory)?, console),
            Command::Device => print(if device.is_gpu() { libtorch::GPU } else { "cpu" }),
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
pub fn main_with_libtorch<D: Device>(start: impl FnOnce(DeviceFlags) -> Result<D>) -> ExitCode {
    let NmtProgram { nmt, common } = NmtProgram::parse();
    ExitCode::from(common.run(|console| {
        libtorch::check_caller_version()?;
        let device = start(nmt.device)?;
        nmt.run(&device, |directory| Translator::open_on(directory, &device), console)
    }))
}
