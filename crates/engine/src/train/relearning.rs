//! A new model takes over the pairs that the model in its place had learned.

use std::path::Path;

use crate::event::{Event, Observer};
use crate::model::files::JOURNAL;
use crate::translate::learning::refresh_journal;

/// Has the new model in `directory` learn those pairs, and returns their number. If that cannot be
/// stored, they still hold, but are analyzed each time that the model is opened.
pub(crate) fn relearn(directory: &Path, observer: Observer) -> usize {
    let warn = |message: String| observer(Event::Warning(&message));
    let records = refresh_journal(directory).unwrap_or_else(|error| {
        warn(format!("{error}; the model keeps its learned pairs, but opens more slowly"));
        Vec::new()
    });
    let foreign = records.iter().filter(|record| record.is_foreign).count();
    if foreign > 0 {
        warn(format!(
            "{foreign} of the pairs in {} were learned by a model of other languages; they stay there, but are not used",
            directory.join(JOURNAL).display()
        ));
    }
    records.len() - foreign
}
