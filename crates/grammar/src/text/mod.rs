//! Grammars as the text of cdec, Joshua and Moses.
//!
//! `line` reads a rule as it is written, `normal_form` decides whether the search can use it, and
//! `import` stores those that it can, with the weights that `starting` guesses.

mod export;
mod import;
mod line;
mod normal_form;
mod starting;

pub use export::{exported_features, source_text, target_text, write_text};
pub use import::Import;

/// A toolkit whose grammars and weights are read and written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Toolkit {
    /// Values are named or not, and count as they are written.
    Cdec,
    /// The same lines, but unnamed values are costs, and are negated.
    Joshua,
    /// The left-hand side comes last, and values are probabilities, whose natural logs count.
    Moses,
}

impl Toolkit {
    /// What the toolkit's weights call the unnamed value at `place`.
    pub fn numbered_name(self, place: usize) -> String {
        match self {
            Self::Cdec => format!("PhraseModel_{place}"),
            Self::Joshua => format!("tm_pt_{place}"),
            Self::Moses => format!("TranslationModel0_{place}"),
        }
    }
}
