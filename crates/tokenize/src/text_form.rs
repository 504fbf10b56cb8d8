//! A model's preprocessing and postprocessing: whether it tokenizes text, and whether it lowercases
//! it. A statistical system and a Transformer that are joined as a hybrid must agree on both.

use serde::{Deserialize, Serialize};

use crate::detokenizer::{detokenize, detokenize_with_offsets};
use crate::marks::unmarked;
use crate::offsets::{Detokenized, Rewritten, Token, range_in};
use crate::tokenizer::{tokenize, tokenize_with_offsets};

/// How users' text is converted to a model's tokens, and back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TextForm {
    /// Whether the text is already tokenized, and is only split at white space.
    pub pretokenized: bool,
    /// Whether tokens are lowercased.
    pub lowercase: bool,
}

impl TextForm {
    /// The model's tokens for `line`, each with its byte range in `line`. The line is first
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

    /// The model's tokens for `line`, joined by single spaces. The line must be normalized already,
    /// as those read from files are.
    pub fn tokens(self, line: &str) -> String {
        let tokens = if self.pretokenized { map_words(line, |word| word) } else { tokenize(line) };
        if self.lowercase { tokens.to_lowercase() } else { tokens }
    }

    /// Converts the output of any tokenizer, such as a candidate of an N-best list, to the model's
    /// tokens. If the model is pretokenized, the tokens are kept, less hiero's spacing marks `￭`
    /// and `▁`.
    pub fn retokenized(self, tokens: &str) -> String {
        self.tokens(&if self.pretokenized {
            map_words(tokens, unmarked)
        } else {
            detokenize(tokens)
        })
    }

    /// Converts the model's `tokens` to output text.
    pub fn output(self, tokens: &str) -> String {
        if self.pretokenized { tokens.to_owned() } else { detokenize(tokens) }
    }

    /// Like [`Self::output`], with the byte range of each token in the text.
    pub fn output_with_offsets(self, tokens: &str) -> Detokenized {
        if self.pretokenized {
            let ranges = tokens.split_ascii_whitespace().map(|word| range_in(tokens, word));
            return Detokenized { text: tokens.to_owned(), ranges: ranges.collect() };
        }
        let mut ranges = Vec::new();
        let text = detokenize_with_offsets(tokens, |range| ranges.push(range));
        Detokenized { text, ranges }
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
