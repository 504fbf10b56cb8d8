//! All output to the user. Data goes to standard output, and everything else to standard error.
//!
//! A terminal gets a progress bar. A log file gets a line when a stage starts, and more lines while
//! it runs.
//!
//! A *stage* is one named part of a command's work, such as `align`. The library announces one by
//! [`Event::Step`].

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;

use hiero_engine::Event;
use hiero_io::{Error, Result};
use hiero_neural::train::Reporter;
use indicatif::{HumanDuration, ProgressBar, ProgressState, ProgressStyle};

use super::progress_log::{ProgressLog, time_left};

/// The name of standard output in error messages.
pub const STDOUT: &str = "standard output";
/// The length of the progress bar, in indicatif's units.
const TICKS: f64 = 1000.0;

/// Writes a line of data. Unlike `println!`, it does not panic on a closed pipe or a full disk.
pub fn print(line: impl Display) -> Result<()> {
    writeln!(io::stdout(), "{line}").map_err(|cause| Error::io(STDOUT, cause))
}

/// A callback that shows the library's events on `console`.
pub fn observer(console: &Console) -> impl Fn(Event) + Sync {
    move |event| match event {
        Event::Step(name) => console.start_stage(name),
        Event::Progress(fraction) => console.progress(fraction),
        Event::Note(text) => console.note(text),
        Event::Warning(text) => console.warn(text),
        _ => {}
    }
}

/// Shows progress, notes and warnings on standard error.
pub struct Console {
    quiet: bool,
    bar: ProgressBar,
    /// Reports progress when standard error is not a terminal, and so has no bar. `--quiet` turns
    /// off both.
    log: ProgressLog,
}

impl Console {
    pub(crate) fn new(quiet: bool) -> Self {
        let bar = if quiet { ProgressBar::hidden() } else { ProgressBar::no_length() };
        let style = ProgressStyle::with_template(
            "{msg:8} [{bar:40}] {percent:>3}% {elapsed}{left} {prefix}",
        )
        .expect("the template is valid")
        .with_key("left", |state: &ProgressState, out: &mut dyn std::fmt::Write| {
            if let Some(left) = time_left(state.elapsed(), state.fraction().into()) {
                write!(out, ", {:#} left", HumanDuration(left)).ok();
            }
        });
        Self {
            quiet,
            bar: bar.with_style(style.progress_chars("=> ")),
            log: ProgressLog::default(),
        }
    }

    /// Reports that this `fraction` of the stage is done. Threads report out of order, so the bar
    /// only moves forward.
    pub fn progress(&self, fraction: f64) {
        self.bar.set_position(self.bar.position().max((fraction * TICKS) as u64));
        self.log.advance(fraction);
    }

    /// Reports progress with a status `text`. It appears beside the bar, or on its own line if
    /// there is no bar.
    pub fn status(&self, fraction: f64, text: &str) {
        self.progress(fraction);
        if self.bar.is_hidden() {
            self.log.postpone();
            return self.note(text);
        }
        self.bar.set_prefix(text.to_owned());
    }

    /// Announces a stage, and starts its progress bar or its progress log.
    pub fn start_stage(&self, name: &str) {
        if self.quiet {
            return;
        }
        if self.bar.is_hidden() {
            self.log.start(name);
            return self.note(&format!("{name}..."));
        }
        self.bar.set_message(name.to_owned());
        self.bar.set_length(TICKS as u64);
        self.bar.reset();
        self.bar.enable_steady_tick(Duration::from_millis(200));
    }

    /// Ends the stage and removes its bar. Call this before printing a result.
    pub fn clear(&self) {
        self.log.finish();
        self.bar.finish_and_clear();
    }

    /// Prints the `results` of a command that wrote its data to `out`. The results go to standard
    /// output, or to standard error if `out` is `-`. A caller with no such data may pass an empty
    /// path.
    pub fn report(&self, results: &str, out: &Path) -> Result<()> {
        self.clear();
        if out != Path::new("-") {
            return print(results);
        }
        self.show(results);
        Ok(())
    }

    /// Summarizes a finished command: by reporting `results` if `json` is set, and otherwise by
    /// showing `note`.
    pub fn summarize(
        &self,
        json: bool,
        results: &serde_json::Value,
        note: &str,
        out: &Path,
    ) -> Result<()> {
        if json {
            return self.report(&results.to_string(), out);
        }
        self.clear();
        self.note(note);
        Ok(())
    }

    /// Shows a warning, even under `--quiet`.
    pub fn warn(&self, text: &str) {
        self.show(&format!("warning: {text}"));
    }

    /// Shows `text`, except under `--quiet`.
    pub fn note(&self, text: &str) {
        if !self.quiet {
            self.show(text);
        }
    }

    /// Shows `text`, even under `--quiet`. Control characters are escaped, since they may come from
    /// users' files.
    pub fn show(&self, text: &str) {
        let text = text.split('\n').map(hiero_io::escape_controls).collect::<Vec<_>>().join("\n");
        // There is nowhere to report that standard error has failed.
        let write = || writeln!(io::stderr(), "{text}").ok();
        if self.bar.length().is_some() {
            self.bar.suspend(write)
        } else {
            write()
        };
    }
}

impl Reporter for Console {
    fn start_stage(&self, name: &str) {
        Console::start_stage(self, name);
    }

    fn status(&self, fraction: f64, text: &str) {
        Console::status(self, fraction, text);
    }

    fn note(&self, text: &str) {
        Console::note(self, text);
    }

    fn warn(&self, text: &str) {
        Console::warn(self, text);
    }
}
