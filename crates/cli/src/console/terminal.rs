//! What the user sees: data on standard output, and all else on standard error.
//!
//! A terminal gets a progress bar. A log file gets a line when a step starts, and more while
//! it lasts.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;

use hiero_engine::Event;
use hiero_io::{Error, Result};
use indicatif::{ProgressBar, ProgressStyle};

use super::progress_log::ProgressLog;

/// What errors call standard output.
pub const STDOUT: &str = "standard output";
const TICKS: f64 = 1000.0;

/// Writes a line of data. Unlike `println!`, it does not panic on a closed pipe or a full disk.
pub fn print(line: impl Display) -> Result<()> {
    writeln!(io::stdout(), "{line}").map_err(|cause| Error::io(STDOUT, cause))
}

/// The callback that shows the library's events.
pub fn observer(console: &Console) -> impl Fn(Event) + Sync {
    move |event| match event {
        Event::Step(name) => console.step(name),
        Event::Progress(share) => console.progress(share),
        Event::Note(text) => console.note(text),
        Event::Warning(text) => console.warn(text),
        _ => {}
    }
}

/// Standard error.
pub struct Console {
    quiet: bool,
    bar: ProgressBar,
    /// It has a step only while the bar is hidden, and never under `--quiet`.
    log: ProgressLog,
}

impl Console {
    pub(crate) fn new(quiet: bool) -> Self {
        let bar = if quiet { ProgressBar::hidden() } else { ProgressBar::no_length() };
        let style =
            ProgressStyle::with_template("{msg:8} [{bar:40}] {percent:>3}% {elapsed} {prefix}")
                .expect("the template is valid");
        Self {
            quiet,
            bar: bar.with_style(style.progress_chars("=> ")),
            log: ProgressLog::default(),
        }
    }

    /// Moves the bar. Threads report out of order, and it must not step back.
    pub fn progress(&self, share: f64) {
        self.bar.set_position(self.bar.position().max((share * TICKS) as u64));
        self.log.advance(share);
    }

    /// Moves the bar and puts `text` beside it, or else gives the text a line.
    pub fn status(&self, share: f64, text: &str) {
        self.progress(share);
        if self.bar.is_hidden() {
            self.log.postpone();
            return self.note(text);
        }
        self.bar.set_prefix(text.to_owned());
    }

    /// Announces a step, and starts its bar or its log.
    pub fn step(&self, name: &str) {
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

    /// Ends the step and takes its bar away, before a result is printed.
    pub fn clear(&self) {
        self.log.finish();
        self.bar.finish_and_clear();
    }

    /// Prints the figures of a command that wrote to `out`, but never into the middle of its data.
    pub fn report(&self, figures: &str, out: &Path) -> Result<()> {
        self.clear();
        if out != Path::new("-") {
            return print(figures);
        }
        self.always(figures);
        Ok(())
    }

    /// Tells of finished work: as `figures` if JSON was asked for, and otherwise as a note.
    pub fn conclude(
        &self,
        json: bool,
        figures: &serde_json::Value,
        note: &str,
        out: &Path,
    ) -> Result<()> {
        if json {
            return self.report(&figures.to_string(), out);
        }
        self.clear();
        self.note(note);
        Ok(())
    }

    /// Shows a warning, even under `--quiet`.
    pub fn warn(&self, text: &str) {
        self.always(&format!("warning: {text}"));
    }

    /// Shows `text`, but for `--quiet`.
    pub fn note(&self, text: &str) {
        if !self.quiet {
            self.always(text);
        }
    }

    /// Shows `text` even under `--quiet`. Control characters from users' files are shown, not obeyed.
    pub fn always(&self, text: &str) {
        let text = text.split('\n').map(hiero_io::visible).collect::<Vec<_>>().join("\n");
        // There is nowhere to report that standard error has failed.
        let write = || writeln!(io::stderr(), "{text}").ok();
        if self.bar.length().is_some() {
            self.bar.suspend(write)
        } else {
            write()
        };
    }
}
