//! The options that a caller may choose for each call.

use std::time::Instant;

use hiero_decoder::Limits;

use crate::translate::glossary::Glossary;

/// What to do with a source word that has no translation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum UnknownWords {
    /// Copy the word into the translation.
    #[default]
    Copy,
    /// Leave the word out of the translation.
    Drop,
    /// Copy the word, and mark it as `⟦word⟧`.
    Mark,
}

/// The options of one call of an [`Engine`](crate::Engine). Start from [`Options::default`], and
/// set the fields that should differ.
///
/// Some options apply only to statistical models, which include pivots and hybrids (see
/// [`Model`](crate::Model)), and some only to Transformers. Setting one for the other kind of model
/// is an error.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The most distinct translations to return for each line: the best, and up to `nbest - 1`
    /// alternatives. The default is 1.
    ///
    /// A Transformer's beam is widened to at least this size, which may change its best
    /// translation. With a Transformer or a hybrid, a line's k-th alternative joins the k-th of
    /// each sentence.
    pub nbest: usize,
    /// Whether to find each translation's word alignment and unknown words, which takes a little
    /// time. The default is `true`.
    pub links: bool,
    /// Terms that must be translated as it prescribes.
    pub glossary: Option<Glossary>,
    /// Regular expressions, in the syntax of the `regex` crate, for text that must be copied
    /// unchanged. Tags, placeholders, code and addresses need none. They do not apply to a
    /// pretokenized model.
    pub protect: Vec<String>,
    /// Whether to read Moses' XML markup as constraints: `<np translation="…">…</np>`, `<wall/>`
    /// and `<zone>`. A line whose markup is malformed then fails.
    pub xml_input: bool,
    /// Whether the white space at the ends of a line and between its sentences is kept as it is.
    /// The default is `true`. It does not apply to a pretokenized model.
    pub keep_whitespace: bool,
    /// The language to translate into. Only a Transformer with several target languages needs it.
    pub target_language: Option<String>,
    /// If this time passes, each line that has not been started fails with
    /// [`ErrorKind::TimedOut`](crate::ErrorKind::TimedOut). Lines that have been started are
    /// finished. A Transformer or a hybrid starts 16 lines for each thread at a time.
    pub deadline: Option<Instant>,
    /// The beam size. With `None`, a statistical model uses the size that it was trained with, and
    /// a Transformer uses 4.
    pub beam: Option<usize>,
    /// Narrow the search, for about three times the speed and somewhat lower quality. A Transformer
    /// then searches greedily. A limit that is set explicitly, such as `beam`, takes precedence.
    pub fast: bool,
    /// Statistical only: what to do with source words that have no translation.
    pub unknown_words: UnknownWords,
    /// Whether a sentence that a statistical model has learned or was trained on gets the
    /// translation that it had there. The default is `true`. With `false`, every sentence is decoded,
    /// with the rules of the learned pairs too.
    pub memory: bool,
    /// Statistical only: the most source words that one rule may cover. With `None`, the model's
    /// own limit applies.
    pub max_span: Option<usize>,
    /// Statistical only: the distortion limit, which is the most source words that a phrase may
    /// jump over. With `None`, the model's own limit applies.
    pub max_jump: Option<usize>,
    /// Statistical only: the most rules that are tried for one source side. With `None`, the
    /// model's own limit applies.
    pub max_translations: Option<usize>,
    /// Transformer only: translate into this language first, and from it into the target language.
    pub pivot_language: Option<String>,
    /// Transformer only: the exponent α of length normalization, from 0 to 5. Candidates are ranked
    /// by their log probability divided by their length to the power of α. With `None`, α is the one
    /// that training chose.
    pub length_penalty: Option<f32>,
    /// Transformer only: generate only subwords that occur in the target language's training text.
    pub restrict_subwords: bool,
}

impl Default for Options {
    /// Asks for the best translation with its word alignment, under the model's own search
    /// settings.
    fn default() -> Self {
        Self {
            nbest: 1,
            links: true,
            glossary: None,
            protect: Vec::new(),
            xml_input: false,
            keep_whitespace: true,
            target_language: None,
            deadline: None,
            beam: None,
            fast: false,
            unknown_words: UnknownWords::default(),
            memory: true,
            max_span: None,
            max_jump: None,
            max_translations: None,
            pivot_language: None,
            length_penalty: None,
            restrict_subwords: false,
        }
    }
}

/// A user's overrides of the decoder's search limits. The fields mean what they do in [`Options`].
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
