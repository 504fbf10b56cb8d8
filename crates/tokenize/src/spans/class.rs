//! The class tokens that stand for protected spans. Trained models hold them, so they must not
//! change within a version of the tokenizer.

/// The class token of a placeholder, such as `%s`. A Transformer is taught to carry it through, so
/// it can stand for anything that must be copied.
pub const PLACEHOLDER: &str = "⟪placeholder⟫";

/// Whether `word`, which has no spacing marks, is a class token.
pub fn is_class_token(word: &str) -> bool {
    word.strip_prefix('⟪').is_some_and(|rest| rest.ends_with('⟫'))
}

/// What a protected span is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    /// A placeholder with a name or a number, or a match of a user's pattern.
    Placeholder,
    /// A placeholder such as `%s` or `{}`, which is filled by its position among others of its
    /// kind.
    Positional,
    /// Text that is marked as code.
    Code,
    /// An address, a path, a flag or an identifier that stands in the text without any markup.
    Literal,
    /// An entity that must stay one, such as `&amp;`.
    Entity,
    /// A class with its own name, such as reStructuredText's role `func`. A name tells the model
    /// whether to write "the function" or "the module".
    Named(String),
}

impl Class {
    pub fn token(&self) -> String {
        match self {
            Self::Placeholder | Self::Positional => PLACEHOLDER.to_owned(),
            Self::Code => "⟪code⟫".to_owned(),
            Self::Literal => "⟪literal⟫".to_owned(),
            Self::Entity => "⟪entity⟫".to_owned(),
            Self::Named(name) => format!("⟪{name}⟫"),
        }
    }
}
