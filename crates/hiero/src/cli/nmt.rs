//! `hiero nmt`, which hands over to the `hiero-nmt` program, so that this one needs no libtorch.

use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::process::Command;

use hiero_console::{CALLER_VERSION, CommonFlags};

use crate::{Error, Result};

const PROGRAM: &str = "hiero-nmt";

/// Train and use a multilingual Transformer; see `hiero nmt --help`
#[derive(clap::Args)]
#[command(disable_help_flag = true)]
pub(super) struct Nmt {
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<OsString>,
}

impl Nmt {
    pub fn run(self, common: CommonFlags) -> Result<()> {
        let beside = std::env::current_exe().map(|own| own.with_file_name(PROGRAM));
        let mut command =
            Command::new(beside.ok().filter(|path| path.exists()).unwrap_or(PROGRAM.into()));
        command
            .env(CALLER_VERSION, env!("CARGO_PKG_VERSION"))
            .args(common.threads.map(|threads| format!("--threads={threads}")))
            .args(common.quiet.then_some("--quiet"))
            .args(self.arguments);
        match become_program(command) {
            cause if cause.kind() == ErrorKind::NotFound => Err(Error::Invalid(format!(
                "{PROGRAM} is neither beside hiero nor on PATH; install it with `scripts/setup-nmt` in hiero's sources"
            ))),
            cause => Err(Error::io(PROGRAM, cause)),
        }
    }
}

/// Returns only on failure. A signal for this process then reaches the program itself.
#[cfg(unix)]
fn become_program(mut command: Command) -> io::Error {
    std::os::unix::process::CommandExt::exec(&mut command)
}

#[cfg(not(unix))]
fn become_program(_: Command) -> io::Error {
    io::Error::new(ErrorKind::Unsupported, "the Transformer runs only on Linux")
}
