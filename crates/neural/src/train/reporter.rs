//! How a training run tells its user what it is doing.

/// Shows the progress of a run.
pub trait Reporter {
    /// A named part of the work begins.
    fn start_stage(&self, name: &str);

    /// This `fraction` of the stage is done, as `text` describes.
    fn status(&self, fraction: f64, text: &str);

    /// Something that the user may like to know.
    fn note(&self, text: &str);

    /// Something that the user must know.
    fn warn(&self, text: &str);
}
