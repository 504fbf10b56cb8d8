//! How a long job reports to its caller. The library itself never prints.

use std::ops::Range;

/// A report from a running job, such as [`Training::run`](crate::Training::run).
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// A stage with this name begins, such as `align` or `tune`.
    Step(&'a str),
    /// This fraction of the current stage is done, from 0 to 1.
    Progress(f64),
    /// A result worth showing, such as an iteration's BLEU.
    Note(&'a str),
    /// Something about the input that the user should know, and that does not stop the job.
    Warning(&'a str),
}

/// Receives events, from any thread.
pub type Observer<'a> = &'a (dyn Fn(Event) + Sync);

/// Adapts `observer` to the `(done, total)` progress callback that the lower crates take.
pub fn progress(observer: Observer) -> impl Fn(u64, u64) + Sync {
    move |done, total| observer(Event::Progress(done as f64 / total.max(1) as f64))
}

/// An observer for a part of a stage, whose progress fills this `range` of the stage's.
pub(crate) fn within(observer: Observer, range: Range<f64>) -> impl Fn(Event) + Sync {
    move |event| match event {
        Event::Progress(done) => {
            observer(Event::Progress(range.start + done * (range.end - range.start)))
        }
        other => observer(other),
    }
}

/// An observer that drops every other event, for building a system that is not the final one.
pub(crate) fn only_progress(observer: impl Fn(Event) + Sync) -> impl Fn(Event) + Sync {
    move |event| {
        if let Event::Progress(_) = event {
            observer(event);
        }
    }
}
