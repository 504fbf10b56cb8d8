//! Lines that show, where there is no terminal for a bar, that a long step is still running.
//!
//! [`RunningStep`] decides from given times when a line is due. A thread of its own asks it, so
//! that a step that reports no progress is logged too.

use std::io::{self, Write};
use std::sync::{Arc, Mutex, MutexGuard, Once, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use indicatif::FormattedDuration;

/// The pause between lines is a tenth of the step's time so far, within these bounds, so that a
/// step of days does not flood the log.
const SHORTEST_PAUSE: Duration = Duration::from_secs(30);
const LONGEST_PAUSE: Duration = Duration::from_secs(600);
const POLL: Duration = Duration::from_secs(1);

struct RunningStep {
    name: String,
    started: Instant,
    last_line: Instant,
    /// The share of the work that is done, if the step has reported any.
    share: Option<f64>,
}

impl RunningStep {
    fn new(name: &str, now: Instant) -> Self {
        let name = hiero_io::visible(name);
        Self { name, started: now, last_line: now, share: None }
    }

    /// Threads report out of order, and the share must not step back.
    fn advance(&mut self, share: f64) {
        self.share = Some(self.share.unwrap_or(0.0).max(share));
    }

    /// The line to log at `now`, if one is due.
    fn due_line(&mut self, now: Instant) -> Option<String> {
        let pause = ((self.last_line - self.started) / 10).clamp(SHORTEST_PAUSE, LONGEST_PAUSE);
        if now - self.last_line < pause {
            return None;
        }
        self.last_line = now;
        let (name, elapsed) = (&self.name, FormattedDuration(now - self.started));
        Some(match self.share {
            Some(share) => format!("{name}: {}% after {elapsed}", (100.0 * share) as u32),
            None => format!("{name}: still running after {elapsed}"),
        })
    }
}

/// Logs the current step on standard error now and then.
pub(crate) struct ProgressLog {
    step: Arc<Mutex<Option<RunningStep>>>,
    watcher: Once,
}

impl Default for ProgressLog {
    fn default() -> Self {
        Self { step: Arc::default(), watcher: Once::new() }
    }
}

impl ProgressLog {
    /// Starts a step, which ends the last one.
    pub fn start(&self, name: &str) {
        *lock(&self.step) = Some(RunningStep::new(name, Instant::now()));
        self.watcher.call_once(|| {
            let step = Arc::downgrade(&self.step);
            let watch = move || {
                while let Some(step) = step.upgrade() {
                    log_if_due(&step, Instant::now(), io::stderr());
                    thread::sleep(POLL);
                }
            };
            // The work can go on without its log, if the system has no thread to spare.
            thread::Builder::new().spawn(watch).ok();
        });
    }

    /// Notes that this `share` of the step is done.
    pub fn advance(&self, share: f64) {
        lock(&self.step).iter_mut().for_each(|step| step.advance(share));
    }

    /// Puts off the next line, because the step has just logged its own.
    pub fn postpone(&self) {
        lock(&self.step).iter_mut().for_each(|step| step.last_line = Instant::now());
    }

    /// Ends the step. No line of it follows.
    pub fn finish(&self) {
        *lock(&self.step) = None;
    }
}

fn lock(step: &Mutex<Option<RunningStep>>) -> MutexGuard<'_, Option<RunningStep>> {
    step.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Writes while it holds the lock, so that no line can follow the step's end.
fn log_if_due(step: &Mutex<Option<RunningStep>>, now: Instant, mut out: impl Write) {
    let mut step = lock(step);
    if let Some(line) = step.as_mut().and_then(|step| step.due_line(now)) {
        // There is nowhere to report that standard error has failed.
        writeln!(out, "{line}").ok();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The lines of a step that lasts so many `seconds`, with the second at which each is logged.
    fn lines(seconds: u64, share_at: impl Fn(u64) -> Option<f64>) -> Vec<(u64, String)> {
        let start = Instant::now();
        let mut step = RunningStep::new("align", start);
        let poll = |second| {
            share_at(second).into_iter().for_each(|share| step.advance(share));
            Some((second, step.due_line(start + Duration::from_secs(second))?))
        };
        (0..=seconds).filter_map(poll).collect()
    }

    #[test]
    fn a_short_step_logs_nothing() {
        assert_eq!(lines(29, |second| Some(second as f64 / 29.0)), []);
    }

    #[test]
    fn a_long_step_logs_its_share_even_while_that_stands_still() {
        let share_at = |second| match second {
            40 => Some(0.259),
            41 => Some(0.1),
            _ => None,
        };
        let expected = [
            (30, "align: still running after 00:00:30"),
            (60, "align: 25% after 00:01:00"),
            (90, "align: 25% after 00:01:30"),
        ];
        assert_eq!(lines(100, share_at), expected.map(|(second, line)| (second, line.to_owned())));
    }

    #[test]
    fn a_step_of_a_day_logs_every_ten_minutes_and_little_more() {
        let seconds = Vec::from_iter(lines(86_400, |_| None).into_iter().map(|(second, _)| second));
        assert!(seconds.windows(2).all(|pair| (30..=600).contains(&(pair[1] - pair[0]))));
        assert!((144..200).contains(&seconds.len()), "{}", seconds.len());
    }

    #[test]
    fn only_the_current_step_is_logged() {
        let log = ProgressLog::default();
        let logged_after_an_hour = || {
            let mut out = Vec::new();
            log_if_due(&log.step, Instant::now() + Duration::from_secs(3600), &mut out);
            String::from_utf8(out).unwrap()
        };
        assert_eq!(logged_after_an_hour(), "");
        log.start("align");
        log.advance(0.9);
        log.start("extract");
        log.advance(0.5);
        assert!(logged_after_an_hour().starts_with("extract: 50% after "));
        log.start("tune");
        log.finish();
        assert_eq!(logged_after_an_hour(), "");
    }
}
