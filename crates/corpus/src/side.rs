//! Which text a command wants from a file that holds several, as WMT's XML does. A *text* is one
//! complete source, reference or system's output.

/// The text to read from a file that may hold a source, references and systems' outputs.
///
/// A plain file, or a dev or test set that holds one text, gives that text whichever side is asked
/// for. The exception is WMT's `<dataset>` format, where the text must be labelled as that side.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Side {
    /// The text to translate.
    Source,
    /// The human translation: the references, or the target of a training corpus.
    Target,
    /// The output of the system with this name, or else of the only system.
    Hypothesis(Option<String>),
    /// The source or the reference, whichever is in the language with this code.
    Language(String),
    /// The only text. A file that holds several is an error.
    Only,
}
