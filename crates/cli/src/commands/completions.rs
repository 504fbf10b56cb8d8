//! `hiero completions`: writes a shell's completion script.

use std::path::Path;

use clap_complete::{Generator, Shell};
use hiero_io::{Result, write_file};

/// Write a script that completes hiero's commands and flags in a shell
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  source <(hiero completions bash)\n  \
    hiero completions fish > ~/.config/fish/completions/hiero.fish")]
pub(super) struct Completions {
    /// The shell to write the script for
    shell: Shell,
}

impl Completions {
    pub fn run(self, command: clap::Command) -> Result<()> {
        let mut command = command.bin_name("hiero");
        command.build();
        // Some of the generators panic if a write fails, so the script goes to memory first.
        let mut script = Vec::new();
        self.shell.generate(&command, &mut script);
        write_file(Path::new("-"), |out| out.write_all(&script))
    }
}
