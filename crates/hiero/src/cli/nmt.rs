//! `hiero nmt`, which hands over to the `hiero-nmt` program, so that this one needs no libtorch.

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;
use std::process::Command;

use hiero_console::CommonFlags;

use crate::Result;
use crate::hybrid::{Partner, process};
use crate::manifest::Languages;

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

/// The flags that make a model a hybrid.
#[derive(clap::Args)]
pub(super) struct PartnerFlags {
    /// A Transformer from `hiero nmt train`, to add candidates and score them: the model is a hybrid
    #[arg(long, value_name = "NMT", requires_all = ["from", "to"])]
    nmt: Option<PathBuf>,
    /// Its name for the source language
    #[arg(long, value_name = "LANGUAGE", requires = "nmt")]
    from: Option<String>,
    /// Its name for the target language
    #[arg(long, value_name = "LANGUAGE", requires = "nmt")]
    to: Option<String>,
}

impl PartnerFlags {
    pub fn partner(self) -> Option<Partner> {
        Some(Partner {
            directory: self.nmt?,
            languages: Languages { from: self.from?, to: self.to? },
        })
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
