//! Between users' text and the model's words: tokenization and case, the same in training and use.

use std::path::Path;

use hiero_corpus::Corpus;
use hiero_io::{Error, Result, words};
use hiero_metrics::{Criterion, Reading, Tokenization, TuningMetric};
use hiero_tokenize::{Detokenized, TextForm, unescape, unmarked};
use serde::{Deserialize, Serialize};
use unicode_properties::{GeneralCategoryGroup, UnicodeGeneralCategory};

/// How many lines must begin with a capital, for each that does not, to make it a rule.
const CAPITALS_PER_EXCEPTION: usize = 20;

/// How a model reads and writes text.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TextProcessing {
    /// The words between spaces are taken as they are.
    pub pretokenized: bool,
    /// Both languages are lowercased.
    pub lowercase: bool,
    /// The source is a speech recognizer's output: its case and punctuation are ignored.
    pub spoken: bool,
    /// Unknown words are taken apart into known ones.
    pub split_unknown: bool,
    /// The target language's lines begin with a capital, so the output is made to.
    pub capitalize: bool,
}

impl TextProcessing {
    /// For the step commands, which take words as they are.
    pub const NONE: Self = Self {
        pretokenized: true,
        lowercase: false,
        spoken: false,
        split_unknown: true,
        capitalize: false,
    };

    /// That of a Transformer, which has only these two settings.
    pub fn of_form(TextForm { pretokenized, lowercase }: TextForm) -> Self {
        Self { pretokenized, lowercase, ..Self::NONE }
    }

    /// The settings that the two sides of a hybrid or pivot must share.
    pub fn form(&self) -> TextForm {
        TextForm { pretokenized: self.pretokenized, lowercase: self.lowercase }
    }

    /// A line of either language as the words that the output is made of.
    pub fn tokens(&self, line: &str) -> String {
        self.form().tokens(line)
    }

    /// The form under which the grammar knows a source token, unless it is ignored. The spacing and
    /// case of raw source text say little about its translation, and would only split the counts.
    pub fn key(&self, token: &str) -> Option<String> {
        let word = if self.pretokenized { token } else { unmarked(token) };
        if self.spoken {
            return as_spoken(&unescape(word));
        }
        Some(if self.pretokenized { word.to_owned() } else { word.to_lowercase() })
    }

    /// Target words as text for a reader.
    pub fn output(&self, tokens: &str) -> String {
        let text = self.form().output(tokens);
        if self.capitalizes(tokens) { capitalized(&text) } else { text }
    }

    /// The same text, with the place of each word in it.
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
        // Not `iPhone` or `example.org`, whose case is their own.
        let is_plain = |word: &str| unmarked(word).chars().all(char::is_lowercase);
        self.capitalize && words(tokens).next().is_some_and(is_plain)
    }

    /// These settings with what the `target` side of the training text shows.
    pub fn fitted_to(self, target: &Corpus) -> Self {
        let firsts = target
            .sentences()
            .filter_map(|sentence| target.vocabulary().word(*sentence.first()?).chars().next());
        let (upper, lower) = firsts.fold((0, 0), |(upper, lower), c| {
            (upper + usize::from(c.is_uppercase()), lower + usize::from(c.is_lowercase()))
        });
        Self { capitalize: !self.pretokenized && upper > CAPITALS_PER_EXCEPTION * lower, ..self }
    }

    /// Checks that the model at `other`, with these settings, has the same tokens for any line.
    pub fn check_same(
        &self,
        TextForm { pretokenized, lowercase }: TextForm,
        other: &Path,
    ) -> Result<()> {
        let flags = [
            ("--pretokenized", self.pretokenized, pretokenized),
            ("--lowercase", self.lowercase, lowercase),
        ];
        flags.into_iter().find(|flag| flag.1 != flag.2).map_or(Ok(()), |(flag, _, theirs)| {
            let [theirs, own] = if theirs { ["with", "without"] } else { ["without", "with"] };
            let message =
                format!("it was trained {theirs} {flag}, and its partner {own}; they must agree");
            Err(Error::file(other.display(), message))
        })
    }

    /// The `metric` as users will compute it for the output, against these `references`.
    pub fn criterion<'a>(
        &self,
        metric: TuningMetric,
        references: impl IntoIterator<Item = &'a str>,
    ) -> Criterion {
        let tokenization = Tokenization::of_output(self.pretokenized, references);
        Criterion { metric, reading: Reading { tokenization, lowercase: self.lowercase } }
    }
}

/// `text` with its first character as a capital.
pub(crate) fn capitalized(text: &str) -> String {
    text.chars().take(1).flat_map(char::to_uppercase).chain(text.chars().skip(1)).collect()
}

/// `word` as a recognizer writes it, which keeps apostrophes and the signs inside numbers.
fn as_spoken(word: &str) -> Option<String> {
    let word = word.replace('’', "'").to_lowercase();
    let is_kept = |&(at, c): &(usize, char)| {
        let in_number = word[at + c.len_utf8()..].starts_with(char::is_numeric)
            && (at == 0 || word[..at].ends_with(char::is_numeric));
        c == '\'' || in_number || !is_punctuation_mark(c)
    };
    (!is_punctuation(&word)).then(|| word.char_indices().filter(is_kept).map(|(_, c)| c).collect())
}

/// Unicode counts as punctuation some signs that are spoken as words.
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
