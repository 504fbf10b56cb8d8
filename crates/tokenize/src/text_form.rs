//! A model's preprocessing and postprocessing: whether it tokenizes text, and whether it lowercases
//! it. A statistical system and a Transformer that are joined as a hybrid must agree on both.

use serde::{Deserialize, Serialize};

use crate::offsets::{Rewritten, Token, range_in};
use crate::plain::detokenizer::detokenize;
use crate::plain::marks::unmarked;
use crate::plain::tokenizer::{tokenize, tokenize_verbatim, tokenize_with_offsets};

/// How users' text is converted to a model's tokens, and back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TextForm {
    /// Whether the text is already tokenized, and is only split at white space.
    pub pretokenized: bool,
    /// Whether tokens are lowercased.
    pub lowercase: bool,
    /// The tokenizer that the model was trained with.
    #[serde(default, skip_serializing_if = "TokenizerVersion::is_first")]
    pub tokenizer: TokenizerVersion,
}

/// How a model's raw training text was tokenized. Text to translate is read alike for all versions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "u32", into = "u32")]
pub enum TokenizerVersion {
    /// Version 1, that of a model that names none: plain tokens. A grammar's source words are in
    /// lower case.
    #[default]
    Plain = 1,
    /// Version 2: the tokens of a [`Reader`](crate::Reader), in sentences. A grammar's source words
    /// are truecased.
    Protecting = 2,
}

impl TokenizerVersion {
    /// The version of new models.
    pub const NEWEST: Self = Self::Protecting;

    fn is_first(&self) -> bool {
        *self == Self::Plain
    }
}

impl From<TokenizerVersion> for u32 {
    fn from(version: TokenizerVersion) -> Self {
        version as Self
    }
}

impl TryFrom<u32> for TokenizerVersion {
    type Error = String;

    fn try_from(number: u32) -> Result<Self, String> {
        let known = [Self::Plain, Self::Protecting].into_iter().find(|&it| it as u32 == number);
        known.ok_or_else(|| format!("tokenizer {number} is that of a newer hiero"))
    }
}

impl TextForm {
    /// The form of a new model.
    pub const fn new(pretokenized: bool, lowercase: bool) -> Self {
        Self { pretokenized, lowercase, tokenizer: TokenizerVersion::NEWEST }
    }

    /// The plain tokens of `line`, each with its byte range in `line`. The line is first
    /// normalized as by [`hiero_io::normalize_line`], so it may have a line end or decomposed
    /// accents.
    pub fn tokens_with_offsets(self, line: &str) -> Vec<Token> {
        let normalized = Rewritten::normalized(line);
        let mut tokens = match self.pretokenized {
            true => whitespace_tokens(&normalized.text),
            false => tokenize_with_offsets(&normalized.text),
        };
        for token in &mut tokens {
            token.range = normalized.original_range(token.range.clone());
            if self.lowercase {
                token.text = token.text.to_lowercase();
            }
        }
        tokens
    }

    /// The plain tokens of `line`, joined by single spaces. The line must be normalized already,
    /// as those read from files are.
    pub fn tokens(self, line: &str) -> String {
        let tokens = if self.pretokenized { map_words(line, |word| word) } else { tokenize(line) };
        if self.lowercase { tokens.to_lowercase() } else { tokens }
    }

    /// Converts the output of any tokenizer, such as a candidate of an N-best list, to text for the
    /// model. If the model is pretokenized, the tokens are kept, less hiero's spacing marks `￭` and
    /// `▁`.
    pub fn text_of(self, tokens: &str) -> String {
        if self.pretokenized { map_words(tokens, unmarked) } else { detokenize(tokens) }
    }

    /// The tokens that give exactly `text`, a translation that the user has prescribed.
    pub fn given_tokens(self, text: &str) -> String {
        let text = hiero_io::normalize_line(text);
        if self.pretokenized { map_words(&text, |word| word) } else { tokenize_verbatim(&text) }
    }

    /// Converts the model's `tokens` to output text.
    pub fn output(self, tokens: &str) -> String {
        if self.pretokenized { tokens.to_owned() } else { detokenize(tokens) }
    }
}

/// Splits a pretokenized `line` at ASCII white space, and leaves the tokens unchanged.
pub fn whitespace_tokens(line: &str) -> Vec<Token> {
    let token = |word: &str| Token { text: word.to_owned(), range: range_in(line, word) };
    line.split_ascii_whitespace().map(token).collect()
}

/// Applies `convert` to each word of `line`, and joins the results by single spaces.
fn map_words(line: &str, convert: fn(&str) -> &str) -> String {
    line.split_ascii_whitespace().map(convert).collect::<Vec<_>>().join(" ")
}
