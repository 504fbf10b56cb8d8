//! How a long job reports to its caller. The library itself never prints.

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
