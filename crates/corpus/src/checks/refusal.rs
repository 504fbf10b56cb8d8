//! The error of a failed check.

use hiero_io::Error;

use crate::Corpus;

/// Why a check refuses some text. Every check is a heuristic, so as an [`Error`] a refusal also
/// names the flag `--skip-checks`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    /// What is wrong, and in which files.
    pub cause: String,
}

impl From<Refusal> for Error {
    fn from(Refusal { cause }: Refusal) -> Self {
        Self::Invalid(format!("{cause}. If this is as you intend, --skip-checks goes on anyway"))
    }
}

/// The names of two sides, for a message. The two sides of a bitext file may have the same name.
pub(super) fn both_names(source: &Corpus, target: &Corpus) -> String {
    if source.name() == target.name() {
        format!("the source and target from {}", source.name())
    } else {
        format!("{} and {}", source.name(), target.name())
    }
}
