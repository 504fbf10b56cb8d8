//! The flags of every command, and the running of a command: its threads, its error and its exit status.

use std::io::ErrorKind;
use std::process::ExitCode;
use std::sync::Mutex;

use hiero_io::{Error, Result};

use super::parsers::within;
use super::terminal::Console;

/// The flags of every command.
#[derive(clap::Args, Clone, Copy)]
pub struct CommonFlags {
    /// Threads to use [default: all cores]
    #[arg(long, global = true, value_name = "N", value_parser = within(1..=1024), display_order = 900)]
    pub threads: Option<usize>,
    /// Show no progress or summaries, only warnings and errors
    #[arg(long, global = true, display_order = 901)]
    pub quiet: bool,
}

impl CommonFlags {
    /// The same flags, for another program.
    pub fn arguments(self) -> Vec<String> {
        let threads = self.threads.map(|threads| format!("--threads={threads}"));
        threads.into_iter().chain(self.quiet.then(|| "--quiet".to_owned())).collect()
    }

    /// Runs a program's `command`, and shows its error.
    pub fn run(self, command: impl FnOnce(&Console) -> Result<()>) -> ExitCode {
        let console = Console::new(self.quiet);
        blame_overwritten_files();
        let outcome = rayon::ThreadPoolBuilder::new()
            .num_threads(self.threads.unwrap_or(0))
            .build_global()
            .map_err(|cause| Error::Invalid(format!("cannot start threads: {cause}")))
            .and_then(|()| command(&console));
        console.clear();
        match outcome {
            Ok(()) => ExitCode::SUCCESS,
            // The reader has what it wanted, as in `hiero decode | head -1`.
            Err(Error::Io { cause, .. }) if cause.kind() == ErrorKind::BrokenPipe => {
                ExitCode::SUCCESS
            }
            Err(error) => {
                console.always(&format!("error: {error}"));
                ExitCode::from(if matches!(error, Error::Usage(_)) { 2 } else { 1 })
            }
        }
    }
}

/// Makes a panic that comes from an overwritten model the error that it is.
fn blame_overwritten_files() {
    let usual = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        // Other threads that panic wait here for the end.
        static ALONE: Mutex<()> = Mutex::new(());
        let _alone = ALONE.lock();
        let Err(error) = hiero_io::store::check_all_unchanged() else { return usual(panic) };
        Console::new(true).always(&format!("error: {error}"));
        std::process::exit(1)
    }));
}
