//! The work that needs libtorch, and how `hiero` delegates it to `hiero-nmt`, the only program that
//! links libtorch.

use std::env;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use clap::ValueEnum;
use hiero_io::{Error, Result};
use hiero_neural::Translator;
use hiero_neural::recipe::{TrainingOutcome, TrainingRun};

use super::flags::DeviceChoice;
use crate::console::Console;

const PROGRAM: &str = "hiero-nmt";
/// The environment variable in which `hiero` tells `hiero-nmt` its version.
const CALLER_VERSION: &str = "HIERO_CALLER_VERSION";
const VERSION: &str = env!("CARGO_PKG_VERSION");
/// What `hiero nmt device` prints for a GPU.
pub(super) const GPU: &str = "cuda";
/// One of these exists wherever an NVIDIA GPU can be used: the first on Linux, and the second under
/// WSL, where any maker's GPU has it.
const GPU_DEVICE_FILES: [&str; 2] = ["/dev/nvidiactl", "/dev/dxg"];

/// The operations that `hiero-nmt` provides to the `nmt` commands.
pub trait Libtorch {
    /// Whether libtorch computes on a GPU.
    fn is_on_gpu(&self) -> bool;

    /// Opens the Transformer in `directory` on the device that `--device` chose.
    fn open(&self, directory: &Path) -> Result<Translator>;

    /// Trains the model that `run` describes.
    fn train(&self, run: TrainingRun, console: &Console) -> Result<TrainingOutcome>;
}

/// Whether this machine may have a GPU. Only libtorch can tell whether the GPU is usable.
pub(super) fn may_have_gpu() -> bool {
    GPU_DEVICE_FILES.iter().any(|file| Path::new(file).exists())
}

/// Finds `hiero-nmt`, beside this program or else on `PATH`.
pub(super) fn find_program() -> Result<PathBuf> {
    let beside = env::current_exe().map(|own| own.with_file_name(PROGRAM));
    let path = env::var_os("PATH").unwrap_or_default();
    let on_path = env::split_paths(&path).map(|directory| directory.join(PROGRAM));
    beside.into_iter().chain(on_path).find(|program| program.is_file()).ok_or_else(|| {
        Error::Invalid(format!(
            "training a Transformer, a GPU and bf16 need {PROGRAM}, which is neither beside hiero nor on PATH; \
             install it with `scripts/setup-nmt` in hiero's sources"
        ))
    })
}

/// Whether `hiero-nmt` would compute on a GPU with this `--device`. Fails if it is not installed,
/// does not start, has another version, or lacks the device.
pub(crate) fn would_use_gpu(device: DeviceChoice) -> Result<bool> {
    let device = device.to_possible_value().expect("no choice is hidden");
    let answer = ask(&find_program()?, &["device", "--device", device.get_name()])?;
    Ok(answer.trim_end() == GPU)
}

/// Checks that `program` starts, which it does not if its libtorch has been moved.
pub(super) fn check_starts(program: &Path) -> Result<()> {
    ask(program, &["--version"]).map(drop)
}

/// What `program` prints when run with `arguments`.
fn ask(program: &Path, arguments: &[&str]) -> Result<String> {
    let mut command = Command::new(program);
    command.args(arguments).env(CALLER_VERSION, VERSION).stdin(Stdio::null());
    let output = command.output().map_err(|cause| Error::io(program.display(), cause))?;
    if output.status.success() {
        return Ok(String::from_utf8_lossy(&output.stdout).into_owned());
    }
    let errors = String::from_utf8_lossy(&output.stderr);
    let cause = errors.lines().next().map_or(output.status.to_string(), str::to_owned);
    let cause = cause.trim_start_matches("error: ");
    Err(Error::Invalid(match output.status.code() {
        // It started, and its own message says what to do.
        Some(1) => cause.to_owned(),
        _ => format!(
            "{} does not work ({cause}); install it again with `scripts/setup-nmt`",
            program.display()
        ),
    }))
}

/// Replaces this process with `program`, which gets the same arguments without the word `nmt`.
/// Signals for this process then reach the program directly. Returns only on failure.
pub(super) fn delegate_to(program: &Path) -> Error {
    let mut arguments: Vec<_> = env::args_os().skip(1).collect();
    // Only --threads and --quiet can come before the command's name.
    if let Some(position) = arguments.iter().position(|argument| argument == "nmt") {
        arguments.remove(position);
    }
    let cause = exec(Command::new(program).args(arguments).env(CALLER_VERSION, VERSION));
    Error::io(program.display(), cause)
}

#[cfg(unix)]
fn exec(command: &mut Command) -> io::Error {
    std::os::unix::process::CommandExt::exec(command)
}

#[cfg(not(unix))]
fn exec(_: &mut Command) -> io::Error {
    io::Error::new(io::ErrorKind::Unsupported, "it runs only on Linux")
}

/// Checks, in `hiero-nmt`, that the `hiero` that started it has the same version.
pub(super) fn check_caller_version() -> Result<()> {
    match env::var(CALLER_VERSION) {
        Ok(caller) if caller != VERSION => Err(Error::Invalid(format!(
            "hiero is version {caller}, but {PROGRAM} is {VERSION}; run `scripts/setup-nmt` in the sources of {caller}"
        ))),
        _ => Ok(()),
    }
}
