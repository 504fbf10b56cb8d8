//! Tokenization and casing, which must be the same in training and in translation.
//!
//! A source line becomes *tokens*, which keep their case and have marks where their spacing is not
//! the default: `￭-￭` is a hyphen with no space on either side. The grammar knows a token under its
//! *key*, which for raw text is its lower case without those marks. Target tokens are used as they
//! are, so that the output can be detokenized.

use std::path::Path;

use hiero_corpus::Corpus;
use hiero_io::{Error, Result, words};
use hiero_metrics::{Criterion, Preprocessing, Tokenization, TuningMetric};
use hiero_tokenize::{Detokenized, TextForm, unescape, unmarked};
use serde::{Deserialize, Serialize};
use unicode_properties::{GeneralCategoryGroup, UnicodeGeneralCategory};

/// The output is capitalized if the training text has more than this many lines that begin with a
/// capital for each line that begins with a small letter.
const CAPITALS_PER_EXCEPTION: usize = 20;

/// How a model reads and writes text.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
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
    /// The first letter of the output is capitalized, as it is in the training text.
    pub capitalize: bool,
}

impl TextProcessing {
    /// No processing. It is for commands such as `hiero extract`, which take tokenized text.
    pub const NONE: Self = Self {
        pretokenized: true,
        lowercase: false,
        spoken: false,
        split_unknown: true,
        capitalize: false,
    };

    /// The processing of a Transformer, which has only the two settings of a [`TextForm`].
    pub fn of_form(TextForm { pretokenized, lowercase }: TextForm) -> Self {
        Self { pretokenized, lowercase, ..Self::NONE }
    }

    /// The settings on which two models must agree to be combined, as in a pivot or a hybrid.
    pub fn form(&self) -> TextForm {
        TextForm { pretokenized: self.pretokenized, lowercase: self.lowercase }
    }

    /// Tokenizes a line of either language. The tokens have single spaces between them.
    pub fn tokens(&self, line: &str) -> String {
        self.form().tokens(line)
    }

    /// The form under which the grammar knows a source token. It is `None` for punctuation in
    /// `spoken` text. The spacing and case of raw source text say little about its translation, and
    /// would only split the counts.
    pub fn key(&self, token: &str) -> Option<String> {
        let word = if self.pretokenized { token } else { unmarked(token) };
        if self.spoken {
            return as_spoken(&unescape(word));
        }
        Some(if self.pretokenized { word.to_owned() } else { word.to_lowercase() })
    }

    /// Detokenizes target `tokens`.
    pub fn output(&self, tokens: &str) -> String {
        let text = self.form().output(tokens);
        if self.capitalizes(tokens) { capitalized(&text) } else { text }
    }

    /// Detokenizes as [`Self::output`] does, and gives the byte range of each token in the text.
    pub fn output_with_offsets(&self, tokens: &str) -> Detokenized {
        let mut output = self.form().output_with_offsets(tokens);
        if self.capitalizes(tokens) {
            // A capital may have more or fewer bytes than its small letter.
            let (old_length, text) = (output.text.len(), capitalized(&output.text));
            let offsets =
                output.ranges.iter_mut().flat_map(|range| [&mut range.start, &mut range.end]);
            offsets.skip(1).for_each(|offset| *offset = *offset + text.len() - old_length);
            output.text = text;
        }
        output
    }

    fn capitalizes(&self, tokens: &str) -> bool {
        // A word such as `iPhone` or `example.org` keeps its own case.
        let is_plain = |word: &str| unmarked(word).chars().all(char::is_lowercase);
        self.capitalize && words(tokens).next().is_some_and(is_plain)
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
        TextForm { pretokenized, lowercase }: TextForm,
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

/// `text` with its first character as a capital.
pub(crate) fn capitalized(text: &str) -> String {
    text.chars().take(1).flat_map(char::to_uppercase).chain(text.chars().skip(1)).collect()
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
        let spoken = TextProcessing { spoken: true, ..TextProcessing::NONE };
        for (token, key) in
            [("1,2", "1,2"), ("-5.", "-5"), ("L’eau,", "l'eau"), ("&apos;s", "'s"), ("U.S.", "us")]
        {
            assert_eq!(spoken.key(token).as_deref(), Some(key));
        }
        assert_eq!(spoken.key("&quot;"), None);
    }

    #[test]
    fn output_begins_with_a_capital_where_the_training_text_does() {
        let raw = TextProcessing { pretokenized: false, ..TextProcessing::NONE };
        let fitted = |lines: [&str; 2]| raw.fitted_to(&Corpus::from_lines("target", lines));
        let written = fitted(["It rains .", "We stay ."]);
        assert_eq!(written.output("élan wins ."), "Élan wins.");
        let output = written.output_with_offsets("ırmak akar .");
        assert_eq!((&*output.text, output.ranges), ("Irmak akar.", vec![0..5, 6..10, 10..11]));
        assert_eq!(written.output("iPods play ."), "iPods play.");
        assert_eq!(fitted(["It rains", "we stay"]).output("it is"), "it is");
    }
}
