//! A new model takes over the pairs that the model in its place had learned.

use std::path::Path;

use crate::event::{Event, Observer};
use crate::translate::learning::refresh_journal;

/// Has the new model in `directory` learn those pairs, and returns their number. If that cannot be
/// stored, they still hold, but are analyzed each time that the model is opened.
pub(crate) fn relearn(directory: &Path, observer: Observer) -> usize {
    refresh_journal(directory).unwrap_or_else(|error| {
        observer(Event::Warning(&format!(
            "{error}; the model keeps its learned pairs, but opens more slowly"
        )));
        0
    })
}
