//! How long jobs tell their caller what is going on. The library itself never prints.

/// News from a running job.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// A step with this name begins.
    Step(&'a str),
    /// This share of the current step is done, from 0 to 1.
    Progress(f64),
    /// A result worth showing, such as an iteration's BLEU.
    Note(&'a str),
    /// Something about the input that the user should know, and that does not stop the job.
    Warning(&'a str),
}

/// Receives events, from any thread.
pub type Observer<'a> = &'a (dyn Fn(Event) + Sync);

/// The progress callback of the lower crates, which passes on to `observer`.
pub fn progress(observer: Observer) -> impl Fn(u64, u64) + Sync {
    move |done, total| observer(Event::Progress(done as f64 / total.max(1) as f64))
}
