//! The toolkits with which grammars and weights are exchanged, and their names for features.

/// The decoder's feature for a source word that has no rule. hiero translates such a word by the
/// lexical tables, or else copies it. Export writes each translation of the first kind as a
/// one-word rule, in which this feature is 1.
pub(super) const PASS_THROUGH: &str = "PassThrough";

/// A toolkit whose grammars and weights hiero reads and writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Toolkit {
    /// A rule begins with its left-hand side. Its values may be named, and are used as written.
    Cdec,
    /// Rules look like cdec's, but unnamed values are costs, so the model uses their negation.
    Joshua,
    /// Each side ends with its label. Values are probabilities, and the model uses their natural
    /// logs.
    Moses,
}

impl Toolkit {
    /// The name that hiero's `PassThrough` has in a grammar for cdec. cdec has a feature of that
    /// name itself, and would penalize the one-word rules from the lexical tables as if they copied
    /// the source word.
    pub const CDEC_LEXICAL_PASS_THROUGH: &str = "LexicalPassThrough";

    /// The name that the toolkit's weights file has for a rule's unnamed value at `index`.
    pub fn numbered_name(self, index: usize) -> String {
        match self {
            Self::Cdec => format!("PhraseModel_{index}"),
            Self::Joshua => format!("tm_pt_{index}"),
            Self::Moses => format!("TranslationModel0_{index}"),
        }
    }
}
