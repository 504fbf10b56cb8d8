//! How a statistical system reads and writes text, which must be the same in training and in
//! translation.
//!
//! A line becomes *tokens*, which keep their case and have marks where their spacing is not the
//! default: `￭-￭` is a hyphen with no space on either side. The grammar knows a source token under
//! its *key*, which has no marks. Target tokens are used as they are, so that the output can be
//! detokenized.

use std::path::Path;
use std::sync::Arc;

use hiero_corpus::{Corpus, StoredVocabulary, WordId};
use hiero_grammar::Grammar;
use hiero_io::{Error, Result, words};
use hiero_metrics::{Criterion, Preprocessing, Tokenization, TuningMetric};
use hiero_tokenize::{
    Conventions, Reader, TextForm, TokenizerVersion, apostrophe_spellings, is_class_token,
    unescape, unmarked,
};
use serde::{Deserialize, Serialize};
use unicode_properties::{GeneralCategoryGroup, UnicodeGeneralCategory};

/// The output is capitalized if the training text has more than this many lines that begin with a
/// capital for each line that begins with a small letter.
const CAPITALS_PER_EXCEPTION: usize = 20;

/// How a model reads and writes text.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TextProcessing {
    /// The text is already tokenized, so it is only split at spaces.
    pub pretokenized: bool,
    /// Both languages are lowercased.
    pub lowercase: bool,
    /// The source is a speech recognizer's output: its case and punctuation are ignored.
    pub spoken: bool,
    /// Unknown compounds are split into known words.
    pub split_unknown: bool,
    /// Nearly every line of the target text begins with a capital, so the output does too where its
    /// source cannot tell.
    pub capitalize: bool,
    /// The tokenizer that it was trained with.
    #[serde(default)]
    pub tokenizer: TokenizerVersion,
    /// How the source language is written.
    #[serde(default, skip_serializing_if = "is_unknown")]
    pub source: Arc<Conventions>,
    /// How the target language is written.
    #[serde(default, skip_serializing_if = "is_unknown")]
    pub target: Arc<Conventions>,
}

fn is_unknown(conventions: &Arc<Conventions>) -> bool {
    **conventions == Conventions::default()
}

impl TextProcessing {
    /// No processing. It is for commands such as `hiero extract`, which take tokenized text.
    pub fn none() -> Self {
        Self {
            pretokenized: true,
            lowercase: false,
            spoken: false,
            split_unknown: true,
            capitalize: false,
            tokenizer: TokenizerVersion::NEWEST,
            source: Arc::default(),
            target: Arc::default(),
        }
    }

    /// These settings, as they apply to `grammar`. A model of the first tokenizer has stored no
    /// conventions, and gets those that its vocabularies show.
    pub fn for_grammar(&self, grammar: &Grammar) -> Self {
        if self.pretokenized || self.tokenizer != TokenizerVersion::Plain {
            return self.clone();
        }
        let [source, target] =
            [grammar.source_words(), grammar.target_words()].map(|words: &StoredVocabulary| {
                Arc::new(Conventions::of_vocabulary(
                    (0..words.len() as u32).map(|id| unmarked(words.word(WordId(id)))),
                ))
            });
        Self { source, target, ..self.clone() }
    }

    /// What it has in common with a Transformer's settings.
    pub fn form(&self) -> TextForm {
        TextForm {
            pretokenized: self.pretokenized,
            lowercase: self.lowercase,
            tokenizer: self.tokenizer,
        }
    }

    /// The reader of the source language.
    pub fn reader(&self) -> Reader<'_> {
        Reader { splits_sentences: !self.spoken, ..Reader::new(self.form(), &self.source) }
    }

    /// The reader of the target language, for training text and references.
    pub(crate) fn target_reader(&self) -> Reader<'_> {
        Reader::new(self.form(), &self.target)
    }

    /// Whether the grammar's source words have their usual case, and are not all lowercased.
    pub(crate) fn is_truecased(&self) -> bool {
        !(self.pretokenized || self.lowercase || self.spoken)
            && self.tokenizer != TokenizerVersion::Plain
    }

    /// The form under which the grammar knows a source token, truecasing aside. It is `None` for
    /// punctuation in `spoken` text. The spacing of raw source text and the shape of its
    /// apostrophes say little about its translation, and would only split the counts.
    pub fn key(&self, token: &str) -> Option<String> {
        let word = if self.pretokenized { token } else { unmarked(token) };
        if self.spoken && (self.pretokenized || !is_class_token(word)) {
            return as_spoken(&unescape(word));
        }
        if self.pretokenized {
            return Some(word.to_owned());
        }
        let key = if self.is_truecased() { word.to_owned() } else { word.to_lowercase() };
        match apostrophe_spellings(&key) {
            Some([straight, _]) if self.tokenizer != TokenizerVersion::Plain => Some(straight),
            _ => Some(key),
        }
    }

    /// Detokenizes target `tokens` whose source is not at hand, such as a training sentence.
    pub fn output(&self, tokens: &str) -> String {
        let text = self.form().output(tokens);
        // A word such as `iPhone` or `example.org` keeps its own case.
        let is_plain = |word: &str| unmarked(word).chars().all(char::is_lowercase);
        match self.capitalize && words(tokens).next().is_some_and(is_plain) {
            true => self.target.case_mapping.capitalized(&text),
            false => text,
        }
    }

    /// These settings, with `capitalize` learned from the `target` side of the training text.
    pub fn fitted_to(self, target: &Corpus) -> Self {
        let initials = target
            .sentences()
            .filter_map(|sentence| target.vocabulary().word(*sentence.first()?).chars().next());
        let (upper, lower) = initials.fold((0, 0), |(upper, lower), c| {
            (upper + usize::from(c.is_uppercase()), lower + usize::from(c.is_lowercase()))
        });
        Self { capitalize: !self.pretokenized && upper > CAPITALS_PER_EXCEPTION * lower, ..self }
    }

    /// Checks that the model at `other`, which has the given settings, tokenizes as this one does.
    pub fn check_same(
        &self,
        TextForm { pretokenized, lowercase, .. }: TextForm,
        other: &Path,
    ) -> Result<()> {
        let flags = [
            ("--pretokenized", self.pretokenized, pretokenized),
            ("--lowercase", self.lowercase, lowercase),
        ];
        flags.into_iter().find(|(_, own, theirs)| own != theirs).map_or(
            Ok(()),
            |(flag, _, theirs)| {
                let [theirs, own] = if theirs { ["with", "without"] } else { ["without", "with"] };
                let message = format!(
                    "it was trained {theirs} {flag}, and the system that it is joined to {own}; they must agree"
                );
                Err(Error::file(other.display(), message))
            },
        )
    }

    /// `metric`, with the tokenizer and case with which a user would score the output against these
    /// `references`.
    pub fn criterion<'a>(
        &self,
        metric: TuningMetric,
        references: impl IntoIterator<Item = &'a str>,
    ) -> Criterion {
        let tokenization = Tokenization::for_model_output(self.pretokenized, references);
        Criterion {
            metric,
            preprocessing: Preprocessing { tokenization, lowercase: self.lowercase },
        }
    }
}

/// `word` as a speech recognizer writes it: in lower case, and without punctuation other than
/// apostrophes and the signs inside numbers. It is `None` if the word is all punctuation.
fn as_spoken(word: &str) -> Option<String> {
    let word = word.replace('’', "'").to_lowercase();
    let is_kept = |&(offset, c): &(usize, char)| {
        let in_number = word[offset + c.len_utf8()..].starts_with(char::is_numeric)
            && (offset == 0 || word[..offset].ends_with(char::is_numeric));
        c == '\'' || in_number || !is_punctuation_mark(c)
    };
    (!is_punctuation(&word)).then(|| word.char_indices().filter(is_kept).map(|(_, c)| c).collect())
}

/// Whether `c` is punctuation. Signs that are spoken as words, such as `%`, do not count.
fn is_punctuation_mark(c: char) -> bool {
    c.general_category_group() == GeneralCategoryGroup::Punctuation && !"%&@#§".contains(c)
}

pub(crate) fn is_punctuation(word: &str) -> bool {
    word.chars().all(is_punctuation_mark)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spoken_keys_keep_numbers_and_apostrophes() {
        let spoken = TextProcessing { spoken: true, ..TextProcessing::none() };
        for (token, key) in
            [("1,2", "1,2"), ("-5.", "-5"), ("L’eau,", "l'eau"), ("&apos;s", "'s"), ("U.S.", "us")]
        {
            assert_eq!(spoken.key(token).as_deref(), Some(key));
        }
        assert_eq!(spoken.key("&quot;"), None);
    }

    #[test]
    fn output_begins_with_a_capital_where_the_training_text_does() {
        let raw = TextProcessing { pretokenized: false, ..TextProcessing::none() };
        let fitted = |lines: [&str; 2]| raw.clone().fitted_to(&Corpus::from_lines("target", lines));
        let written = fitted(["It rains .", "We stay ."]);
        assert_eq!(written.output("élan wins ."), "Élan wins.");
        assert_eq!(written.output("iPods play ."), "iPods play.");
        assert_eq!(fitted(["It rains", "we stay"]).output("it is"), "it is");
    }
}
