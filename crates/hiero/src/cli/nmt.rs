//! `hiero nmt`, which hands over to the `hiero-nmt` program, so that this one needs no libtorch.

use std::ffi::OsString;
use std::io;
use std::process::Command;

use hiero_console::CommonFlags;

use crate::Result;
use crate::hybrid::process;

/// Train and use a multilingual Transformer; see `hiero nmt --help`
#[derive(clap::Args)]
#[command(disable_help_flag = true)]
pub(super) struct Nmt {
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<OsString>,
}

impl Nmt {
    pub fn run(self, common: CommonFlags) -> Result<()> {
        let mut command = process::command();
        command.args(common.arguments()).args(self.arguments);
        Err(process::not_started(become_program(command)))
    }
}

/// Returns only on failure. A signal for this process then reaches the program itself.
#[cfg(unix)]
fn become_program(mut command: Command) -> io::Error {
    std::os::unix::process::CommandExt::exec(&mut command)
}

#[cfg(not(unix))]
fn become_program(_: Command) -> io::Error {
    io::Error::new(io::ErrorKind::Unsupported, "the Transformer runs only on Linux")
}
