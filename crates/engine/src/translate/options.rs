//! What a caller may choose for each call.

use std::time::Instant;

use hiero_decoder::Limits;

/// What to do with a source word that has no translation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum UnknownWords {
    /// Copy it.
    #[default]
    Copy,
    /// Leave it out.
    Drop,
    /// Copy it as `⟦word⟧`.
    Mark,
}

/// The options of one call of an [`Engine`](crate::Engine). Start from [`Options::default`], and set
/// the fields that should differ. An option that the kind of model lacks is an error.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The most distinct translations of each line: the best, and `nbest - 1` alternatives.
    pub nbest: usize,
    /// Whether to find each translation's links and unknown words, which takes a little time.
    pub links: bool,
    /// The language to translate into. Only a Transformer with several target languages needs it.
    pub target_language: Option<String>,
    /// A line that has not been started by then fails with
    /// [`ErrorKind::TimedOut`](crate::ErrorKind::TimedOut). One that has been started is finished.
    pub deadline: Option<Instant>,
    /// The beam size. `None` is a statistical system's own, and 4 for a Transformer.
    pub beam: Option<usize>,
    /// Narrow the search, for about three times the speed and less quality. A Transformer searches
    /// greedily. Limits that are given still hold.
    pub fast: bool,
    /// Statistical: what to do with unknown words.
    pub unknown_words: UnknownWords,
    /// Statistical: the most source words that one rule may cover. `None` is the model's own.
    pub max_span: Option<usize>,
    /// Statistical: the most source words that a phrase may jump over. `None` is the model's own.
    pub max_jump: Option<usize>,
    /// Statistical: the translations kept for each source side. `None` is the model's own.
    pub max_translations: Option<usize>,
    /// Transformer: translate into this language first, and from there.
    pub pivot_language: Option<String>,
    /// Transformer: rank by the log probability over the length to this power, from 0 to 5. `None` is 1.
    pub length_penalty: Option<f32>,
    /// Transformer: use only the subwords of the target language's training text.
    pub restrict_subwords: bool,
}

impl Default for Options {
    /// The best translation with its links, under the model's own settings.
    fn default() -> Self {
        Self {
            nbest: 1,
            links: true,
            target_language: None,
            deadline: None,
            beam: None,
            fast: false,
            unknown_words: UnknownWords::default(),
            max_span: None,
            max_jump: None,
            max_translations: None,
            pivot_language: None,
            length_penalty: None,
            restrict_subwords: false,
        }
    }
}

/// The limits of the decoder's search that a user has given, as in [`Options`].
#[derive(Clone, Copy, Default)]
pub struct LimitChanges {
    /// Whether to narrow the limits that are not given.
    pub fast: bool,
    /// In place of [`Limits::beam`].
    pub beam: Option<usize>,
    /// In place of [`Limits::max_span`].
    pub max_span: Option<usize>,
    /// In place of [`Limits::max_jump`].
    pub max_jump: Option<usize>,
    /// In place of [`Limits::max_translations`].
    pub max_translations: Option<usize>,
}

impl LimitChanges {
    /// A model's `limits` with these changes.
    pub fn applied_to(self, limits: Limits) -> Limits {
        let limits = if self.fast { limits.fast() } else { limits };
        Limits {
            beam: self.beam.unwrap_or(limits.beam),
            max_span: self.max_span.unwrap_or(limits.max_span),
            max_jump: self.max_jump.unwrap_or(limits.max_jump),
            max_translations: self.max_translations.unwrap_or(limits.max_translations),
        }
    }
}
