//! Between users' text and the model's words: tokenization and case, the same in training and use.

use std::path::Path;

use hiero_text::{Corpus, LineReader, Result, words};
use hiero_tokenize::{detokenize, tokenize, unmarked};
use serde::{Deserialize, Serialize};

/// How a model reads and writes text.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Preparation {
    pub pretokenized: bool,
    pub lowercase: bool,
}

impl Preparation {
    /// For the step commands, which take words as they are.
    pub const NONE: Self = Self { pretokenized: true, lowercase: false };

    /// A line of either language as the words that the output is made of.
    pub fn tokens(&self, line: &str) -> String {
        let tokens = if self.pretokenized { line.to_owned() } else { tokenize(line) };
        if self.lowercase { tokens.to_lowercase() } else { tokens }
    }

    /// The form under which the grammar knows a source token. The spacing and case of raw source
    /// text say little about its translation, and would only split the counts.
    pub fn key(&self, token: &str) -> String {
        if self.pretokenized { token.to_owned() } else { unmarked(token).to_lowercase() }
    }

    /// Target words as text for a reader.
    pub fn output(&self, tokens: &str) -> String {
        if self.pretokenized { tokens.to_owned() } else { detokenize(tokens) }
    }

    /// Reads source text for training.
    pub fn read_source(&self, path: &Path) -> Result<Corpus> {
        self.read(path, |corpus, tokens| corpus.push(words(tokens).map(|token| self.key(token))))
    }

    /// Reads target text for training.
    pub fn read_target(&self, path: &Path) -> Result<Corpus> {
        self.read(path, |corpus, tokens| corpus.push(words(tokens)))
    }

    fn read(&self, path: &Path, add: impl Fn(&mut Corpus, &str)) -> Result<Corpus> {
        let mut reader = LineReader::open(path)?;
        let mut corpus = Corpus::new(reader.name());
        while let Some(line) = reader.next_line()? {
            add(&mut corpus, &self.tokens(line));
        }
        Ok(corpus)
    }
}
