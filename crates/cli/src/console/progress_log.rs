//! Progress lines for a long *stage*, a named part of a command's work such as `align`. They
//! replace the progress bar when standard error is not a terminal.
//!
//! [`RunningStage`] decides when a line is due. A background thread polls it, so that even a stage
//! that reports no progress is logged.

use std::io::{self, Write};
use std::sync::{Arc, Mutex, MutexGuard, Once, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use indicatif::FormattedDuration;

/// The pause between lines is a tenth of the stage's time so far, within these bounds, so that a
/// stage that takes days does not flood the log.
const SHORTEST_PAUSE: Duration = Duration::from_secs(30);
const LONGEST_PAUSE: Duration = Duration::from_secs(600);
const POLL: Duration = Duration::from_secs(1);
/// The time left is estimated once this fraction of a stage is done.
const MIN_EXTRAPOLATED: f64 = 0.01;

/// The time that a stage still needs, if this `fraction` of it took the `elapsed` time.
pub(super) fn time_left(elapsed: Duration, fraction: f64) -> Option<Duration> {
    (MIN_EXTRAPOLATED..1.0)
        .contains(&fraction)
        .then(|| elapsed.mul_f64((1.0 - fraction) / fraction))
}

struct RunningStage {
    name: String,
    started: Instant,
    last_line: Instant,
    /// The fraction of the work that is done, if the stage has reported any.
    fraction: Option<f64>,
}

impl RunningStage {
    fn new(name: &str, now: Instant) -> Self {
        let name = hiero_io::escape_controls(name);
        Self { name, started: now, last_line: now, fraction: None }
    }

    /// Threads report out of order, so the largest fraction so far is kept.
    fn advance(&mut self, fraction: f64) {
        self.fraction = Some(self.fraction.unwrap_or(0.0).max(fraction));
    }

    /// The line to log at `now`, if one is due.
    fn due_line(&mut self, now: Instant) -> Option<String> {
        let pause = ((self.last_line - self.started) / 10).clamp(SHORTEST_PAUSE, LONGEST_PAUSE);
        if now - self.last_line < pause {
            return None;
        }
        self.last_line = now;
        let (name, elapsed) = (&self.name, FormattedDuration(now - self.started));
        Some(match self.fraction {
            Some(fraction) => {
                let left = time_left(elapsed.0, fraction).map(FormattedDuration);
                let left = left.map_or(String::new(), |left| format!(", about {left} left"));
                format!("{name}: {}% after {elapsed}{left}", (100.0 * fraction) as u32)
            }
            None => format!("{name}: still running after {elapsed}"),
        })
    }
}

/// Periodically logs the current stage on standard error.
pub(crate) struct ProgressLog {
    stage: Arc<Mutex<Option<RunningStage>>>,
    watcher: Once,
}

impl Default for ProgressLog {
    fn default() -> Self {
        Self { stage: Arc::default(), watcher: Once::new() }
    }
}

impl ProgressLog {
    /// Starts a stage, and so ends the previous one.
    pub fn start(&self, name: &str) {
        *lock(&self.stage) = Some(RunningStage::new(name, Instant::now()));
        self.watcher.call_once(|| {
            let stage = Arc::downgrade(&self.stage);
            let watch = move || {
                while let Some(stage) = stage.upgrade() {
                    log_if_due(&stage, Instant::now(), io::stderr());
                    thread::sleep(POLL);
                }
            };
            // If no thread can be started, the work continues without its log.
            thread::Builder::new().spawn(watch).ok();
        });
    }

    /// Records that this `fraction` of the stage is done.
    pub fn advance(&self, fraction: f64) {
        lock(&self.stage).iter_mut().for_each(|stage| stage.advance(fraction));
    }

    /// Postpones the next line, because the stage has just logged one of its own.
    pub fn postpone(&self) {
        lock(&self.stage).iter_mut().for_each(|stage| stage.last_line = Instant::now());
    }

    /// Ends the stage. No line about it is logged after this returns.
    pub fn finish(&self) {
        *lock(&self.stage) = None;
    }
}

fn lock(stage: &Mutex<Option<RunningStage>>) -> MutexGuard<'_, Option<RunningStage>> {
    stage.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Writes while holding the lock, so that no line can appear after [`ProgressLog::finish`].
fn log_if_due(stage: &Mutex<Option<RunningStage>>, now: Instant, mut out: impl Write) {
    let mut stage = lock(stage);
    if let Some(line) = stage.as_mut().and_then(|stage| stage.due_line(now)) {
        // There is nowhere to report that standard error has failed.
        writeln!(out, "{line}").ok();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The lines logged by a stage that lasts `seconds`, each with the second at which it appears.
    fn lines(seconds: u64, fraction_at: impl Fn(u64) -> Option<f64>) -> Vec<(u64, String)> {
        let start = Instant::now();
        let mut stage = RunningStage::new("align", start);
        let poll = |second| {
            fraction_at(second).into_iter().for_each(|fraction| stage.advance(fraction));
            Some((second, stage.due_line(start + Duration::from_secs(second))?))
        };
        (0..=seconds).filter_map(poll).collect()
    }

    #[test]
    fn a_short_stage_logs_nothing() {
        assert_eq!(lines(29, |second| Some(second as f64 / 29.0)), []);
    }

    #[test]
    fn a_long_stage_logs_its_progress_even_while_that_does_not_advance() {
        let fraction_at = |second| match second {
            40 => Some(0.259),
            41 => Some(0.1),
            _ => None,
        };
        let expected = [
            (30, "align: still running after 00:00:30"),
            (60, "align: 25% after 00:01:00, about 00:02:51 left"),
            (90, "align: 25% after 00:01:30, about 00:04:17 left"),
        ];
        assert_eq!(
            lines(100, fraction_at),
            expected.map(|(second, line)| (second, line.to_owned()))
        );
    }

    #[test]
    fn a_stage_of_a_day_logs_about_every_ten_minutes() {
        let seconds = Vec::from_iter(lines(86_400, |_| None).into_iter().map(|(second, _)| second));
        assert!(seconds.windows(2).all(|pair| (30..=600).contains(&(pair[1] - pair[0]))));
        assert!((144..200).contains(&seconds.len()), "{}", seconds.len());
    }

    #[test]
    fn only_the_current_stage_is_logged() {
        let log = ProgressLog::default();
        let logged_after_an_hour = || {
            let mut out = Vec::new();
            log_if_due(&log.stage, Instant::now() + Duration::from_secs(3600), &mut out);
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
