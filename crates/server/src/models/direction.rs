//! One pair of languages that is served.

use hiero_engine::{Engine, Options};
use hiero_formats::Language;

/// ISO 639's code for the languages of a model that has no record of them. It gets any request.
pub(crate) const UNDETERMINED: &str = "und";

/// An engine with the options for one pair of languages.
pub(crate) struct Direction {
    pub engine: Engine,
    pub options: Options,
    /// The languages as the model writes them.
    pub from: String,
    pub to: String,
    pub source: Language,
    pub target: Language,
}
