//! Grammars as the text of cdec, Joshua and Moses.
//!
//! `line` reads a rule as it is written, `normal_form` decides whether the search can use it, and
//! `import` stores those that it can, with the weights that `starting` guesses. `export` writes
//! rules with the values that `columns` lists, and with words as `spelling` gives them.

mod columns;
mod export;
mod import;
mod line;
mod normal_form;
mod spelling;
mod starting;

pub use columns::exported_features;
pub use export::{source_text, target_text, write_text};
pub use import::Import;
pub use spelling::Speller;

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
    /// The feature that marks, in cdec's text, a rule that is made from the lexical tables. hiero
    /// counts it as `PassThrough`, but under that name cdec would weigh it as a copied word.
    pub const CDEC_STAND_IN: &str = "LexicalPassThrough";

    /// What the toolkit's weights call the unnamed value at `place`.
    pub fn numbered_name(self, place: usize) -> String {
        match self {
            Self::Cdec => format!("PhraseModel_{place}"),
            Self::Joshua => format!("tm_pt_{place}"),
            Self::Moses => format!("TranslationModel0_{place}"),
        }
    }
}
