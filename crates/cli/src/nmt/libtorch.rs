//! How `hiero` delegates work on a GPU to `hiero-nmt`, the only program that links libtorch.

use std::env;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use clap::ValueEnum;
use hiero_io::{Error, Result};
use hiero_neural::{Cpu, Device};

use super::flags::{DeviceChoice, DeviceFlags};
use super::gpu::Gpu;
use crate::invocation;

const PROGRAM: &str = "hiero-nmt";
/// The environment variable in which `hiero` tells `hiero-nmt` its version.
const CALLER_VERSION: &str = "HIERO_CALLER_VERSION";
const VERSION: &str = env!("CARGO_PKG_VERSION");
/// What `hiero nmt device` prints for a GPU.
pub(super) const GPU: &str = "cuda";

/// The `hiero-nmt` to hand a command with these `flags` to, unless the command is for the CPU.
///
/// Training is sized for its device, so it never falls back from a GPU. Other commands use a GPU
/// only if `hiero-nmt` is installed. An integer precision asks for the CPU.
pub(super) fn program_for(flags: DeviceFlags, is_training: bool) -> Result<Option<PathBuf>> {
    let program = find_program();
    let is_for_cpu = match flags.device {
        DeviceChoice::Cpu => true,
        DeviceChoice::Cuda => false,
        DeviceChoice::Auto => flags.has_integer_precision() || (program.is_err() && !is_training),
    };
    if is_for_cpu {
        return Ok(None);
    }
    let Some(gpu) = Gpu::find()? else {
        // For `--device cuda`, the program reports that there is no GPU.
        return (flags.device == DeviceChoice::Cuda).then_some(program).transpose();
    };
    // It does not start if its libtorch has been moved.
    let started = program.and_then(|program| ask(&program, &["--version"]).map(|_| program));
    started.map(Some).map_err(|failure| gpu.refusal(failure))
}

/// Finds `hiero-nmt`, beside this program or else on `PATH`.
fn find_program() -> Result<PathBuf> {
    let beside = invocation::program().map(|own| own.with_file_name(PROGRAM));
    let path = env::var_os("PATH").unwrap_or_default();
    let on_path = env::split_paths(&path).map(|directory| directory.join(PROGRAM));
    beside.into_iter().chain(on_path).find(|program| program.is_file()).ok_or_else(|| {
        Error::Invalid(format!(
            "a GPU needs {PROGRAM}, which is neither beside hiero nor on PATH; \
             install it with `scripts/setup-nmt --cuda` in hiero's sources"
        ))
    })
}

/// Whether training with these `flags` would be on a GPU. Fails if the training would for want of
/// its device or its precision.
pub(crate) fn would_train_on_gpu(flags: DeviceFlags) -> Result<bool> {
    let Some(program) = program_for(flags, true)? else {
        return Cpu::new(flags.precision).describe_training().map(|_| false);
    };
    let device = flags.device.to_possible_value().expect("no choice is hidden");
    let precision = flags.precision.to_string();
    let answer =
        ask(&program, &["device", "--device", device.get_name(), "--precision", &precision])?;
    Ok(answer.trim_end() == GPU)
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
    // libtorch may have warned before the program's own message.
    let own = errors.lines().find_map(|line| line.strip_prefix("error: "));
    let cause = own.or(errors.lines().next()).map_or(output.status.to_string(), str::to_owned);
    Err(Error::Invalid(match output.status.code() {
        // It started, and its own message says what to do.
        Some(1 | 2) => cause,
        _ => format!(
            "{} does not work ({cause}); install it again with `scripts/setup-nmt --cuda`",
            program.display()
        ),
    }))
}

/// Replaces this process with `program`, which gets the same arguments without the word `nmt`.
/// Signals for this process then reach the program directly. Returns only on failure.
pub(super) fn delegate_to(program: &Path) -> Error {
    let mut arguments = invocation::arguments();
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
