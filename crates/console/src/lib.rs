//! What `hiero` and `hiero-nmt` share on the command line: common flags, progress, messages and
//! exit statuses. This crate is internal: programs should depend on `hiero`.

mod console;
mod progress_log;

use std::io::ErrorKind;
use std::ops::RangeInclusive;
use std::process::ExitCode;
use std::sync::Mutex;

use clap::builder::RangedU64ValueParser;
use hiero_text::{Error, Result};

pub use console::{Console, STDOUT, print};

/// The environment variable in which `hiero` tells `hiero-nmt` its version.
pub const CALLER_VERSION: &str = "HIERO_CALLER_VERSION";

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
        let Err(error) = hiero_text::store::check_all_unchanged() else { return usual(panic) };
        Console::new(true).always(&format!("error: {error}"));
        std::process::exit(1)
    }));
}

/// Parses a count that must lie in `range`.
pub fn within(range: RangeInclusive<usize>) -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(*range.start() as u64..=*range.end() as u64)
}

/// Parses a number that must lie in `range`.
pub fn real_within(range: RangeInclusive<f64>) -> impl Fn(&str) -> Result<f64, String> + Clone {
    move |text| {
        let number = text.parse().ok().filter(|number| range.contains(number));
        number.ok_or_else(|| {
            format!("expected a number from {:?} to {:?}", range.start(), range.end())
        })
    }
}
