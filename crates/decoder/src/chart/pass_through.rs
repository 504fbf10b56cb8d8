//! The translations that come from no rule: of a word that has none, and of a forced span.

use hiero_grammar::RuleSource;
use hiero_tokenize::{Constraints, ForcedTranslation};

use crate::decoder::Decoder;
use crate::request::SourceWord;

/// The part of a line that is searched at one time.
#[derive(Clone, Copy)]
pub(crate) struct Segment<'a> {
    pub words: &'a [SourceWord<'a>],
    /// Their positions count from the start of the segment.
    pub constraints: &'a Constraints,
    pub drop_unknown: bool,
}

#[derive(Clone, Copy)]
pub(crate) enum PassThrough<'a> {
    /// The word's best translation in the lexical tables, or the word itself if it is a literal.
    Word(&'a str),
    /// The word is unknown: it is copied, or dropped if this is `None`.
    Unknown(Option<&'a str>),
    Forced(&'a ForcedTranslation),
}

impl<'a> Segment<'a> {
    /// The translation of the word at `position`. If a forced span begins there, it is that span's
    /// translation with the index `alternative`.
    pub fn pass_through(
        &self,
        position: usize,
        alternative: usize,
        decoder: &Decoder,
        rules: &'a impl RuleSource,
    ) -> PassThrough<'a> {
        let word = &self.words[position];
        if let Some(forced) = self.constraints.forced_at(position) {
            return PassThrough::Forced(&forced.translations[alternative]);
        } else if word.is_literal {
            return PassThrough::Word(word.surface);
        }
        let translation = rules.source_word_id(word.key).and_then(|source| {
            let is_allowed = |&target: &_| {
                decoder.filter.as_ref().is_none_or(|filter| filter.allows_word(source, target))
            };
            rules.best_translation(source).filter(is_allowed)
        });
        match translation {
            Some(translation) => PassThrough::Word(rules.target_word(translation)),
            None => PassThrough::Unknown((!self.drop_unknown).then_some(word.surface)),
        }
    }
}

impl<'a> PassThrough<'a> {
    pub fn target_words(self) -> impl Iterator<Item = &'a str> + Clone {
        hiero_io::words(match self {
            Self::Word(word) => word,
            Self::Unknown(word) => word.unwrap_or_default(),
            Self::Forced(translation) => &translation.tokens,
        })
    }

    /// The log probability that the user gave a forced translation, and 0 for any other.
    pub fn log_probability(self) -> f32 {
        match self {
            Self::Forced(translation) => translation.log_probability,
            _ => 0.0,
        }
    }
}
