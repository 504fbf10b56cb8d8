//! The flags that every command has, and the code around every command: it starts the thread pool,
//! prints the error and chooses the exit status.

use std::io::ErrorKind;
use std::sync::Mutex;

use hiero_io::{Error, Result};

use super::parsers::integer_within;
use super::terminal::Console;

/// The flags of every command.
#[derive(clap::Args, Clone, Copy)]
pub struct CommonFlags {
    /// The number of threads [default: all cores]
    #[arg(long, global = true, value_name = "N", value_parser = integer_within(1..=1024), display_order = 900)]
    pub threads: Option<usize>,
    /// Show no progress or summaries, only warnings and errors
    #[arg(long, global = true, display_order = 901)]
    pub quiet: bool,
}

impl CommonFlags {
    /// These flags as arguments for a child process.
    pub fn arguments(self) -> Vec<String> {
        let threads = self.threads.map(|threads| format!("--threads={threads}"));
        threads.into_iter().chain(self.quiet.then(|| "--quiet".to_owned())).collect()
    }

    /// Runs `command` and prints its error, if any. The exit status is 2 for a usage error and 1
    /// for any other.
    pub fn run(self, command: impl FnOnce(&Console) -> Result<()>) -> u8 {
        let console = Console::new(self.quiet);
        report_overwritten_files_on_panic();
        let outcome = rayon::ThreadPoolBuilder::new()
            .num_threads(self.threads.unwrap_or(0))
            .build_global()
            .map_err(|cause| Error::Invalid(format!("cannot start threads: {cause}")))
            .and_then(|()| command(&console));
        console.clear();
        match outcome {
            Ok(()) => 0,
            // A closed pipe means that the reader wants no more, as in `hiero decode | head -1`.
            Err(Error::Io { cause, .. }) if cause.kind() == ErrorKind::BrokenPipe => 0,
            Err(error) => {
                console.show(&format!("error: {error}"));
                if matches!(error, Error::Usage(_)) { 2 } else { 1 }
            }
        }
    }
}

/// Installs a panic hook. Overwriting a memory-mapped model while it is in use can cause a panic,
/// and the hook then reports the overwritten file as an ordinary error.
fn report_overwritten_files_on_panic() {
    let default_hook = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        // Other threads that panic wait here until the process exits, so the error is printed once.
        static PANIC_LOCK: Mutex<()> = Mutex::new(());
        let _guard = PANIC_LOCK.lock();
        let Err(error) = hiero_io::store::check_all_unchanged() else { return default_hook(panic) };
        Console::new(true).show(&format!("error: {error}"));
        std::process::exit(1)
    }));
}
