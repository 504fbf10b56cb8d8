//! Between users' text and the model's words: tokenization and case, the same in training and use.

use std::path::Path;

use hiero_text::{Corpus, LineReader, Result, words};
use hiero_tokenize::{detokenize, tokenize, unmarked};
use serde::{Deserialize, Serialize};
use unicode_properties::{GeneralCategoryGroup, UnicodeGeneralCategory};

/// How a model reads and writes text.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Preparation {
    pub pretokenized: bool,
    pub lowercase: bool,
    /// The source is a speech recognizer's output: its case and punctuation are ignored.
    pub spoken: bool,
    /// Unknown words are taken apart into known ones.
    pub split_unknown: bool,
}

impl Preparation {
    /// For the step commands, which take words as they are.
    pub const NONE: Self =
        Self { pretokenized: true, lowercase: false, spoken: false, split_unknown: true };

    /// A line of either language as the words that the output is made of.
    pub fn tokens(&self, line: &str) -> String {
        let tokens = if self.pretokenized { line.to_owned() } else { tokenize(line) };
        if self.lowercase { tokens.to_lowercase() } else { tokens }
    }

    /// The form under which the grammar knows a source token, unless it is ignored. The spacing and
    /// case of raw source text say little about its translation, and would only split the counts.
    pub fn key(&self, token: &str) -> Option<String> {
        let word = if self.pretokenized { token } else { unmarked(token) };
        if self.spoken {
            // Recognizers keep the apostrophes inside words.
            let kept = word.chars().filter(|&c| c == '\'' || !is_punctuation_mark(c));
            return (!is_punctuation(word)).then(|| kept.collect::<String>().to_lowercase());
        }
        Some(if self.pretokenized { word.to_owned() } else { word.to_lowercase() })
    }

    /// Target words as text for a reader.
    pub fn output(&self, tokens: &str) -> String {
        if self.pretokenized { tokens.to_owned() } else { detokenize(tokens) }
    }

    /// Reads the tokens of a file.
    pub fn read(&self, path: &Path) -> Result<Corpus> {
        let reader = LineReader::open(path)?;
        let mut corpus = Corpus::new(reader.name());
        self.append(reader, &mut corpus)?;
        Ok(corpus)
    }

    pub fn append(&self, mut reader: LineReader, corpus: &mut Corpus) -> Result<()> {
        while let Some(line) = reader.next_line()? {
            corpus.push(words(&self.tokens(line)));
        }
        Ok(())
    }
}

/// Unicode counts as punctuation some signs that are spoken as words.
fn is_punctuation_mark(c: char) -> bool {
    c.general_category_group() == GeneralCategoryGroup::Punctuation && !"%&@#§".contains(c)
}

pub(crate) fn is_punctuation(word: &str) -> bool {
    word.chars().all(is_punctuation_mark)
}
