//! How a model reads and writes text, which the two sides of a hybrid must agree on.

use serde::{Deserialize, Serialize};

use crate::marks::{
    detokenize, detokenize_with_offsets, tokenize, tokenize_with_offsets, unmarked,
};
use crate::offsets::{Detokenized, Rewritten, Token, range_in};

/// What stands between users' text and a model's words.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TextForm {
    /// Whether the words between spaces are taken as they are.
    pub pretokenized: bool,
    /// Whether case is ignored.
    pub lowercase: bool,
}

impl TextForm {
    /// A user's line as the model's words, each with its bytes in `line`. The line is first cleaned
    /// as those of files are, so it may have a line end or decomposed accents.
    pub fn tokens_with_offsets(self, line: &str) -> Vec<Token> {
        let cleaned = Rewritten::cleaned(line);
        let mut tokens = match self.pretokenized {
            true => spaced_tokens(&cleaned.text),
            false => tokenize_with_offsets(&cleaned.text),
        };
        for token in &mut tokens {
            token.range = cleaned.original_range(token.range.clone());
            if self.lowercase {
                token.text = token.text.to_lowercase();
            }
        }
        tokens
    }

    /// The same words for a line that was read from a file, joined by single spaces.
    pub fn tokens(self, line: &str) -> String {
        let tokens = if self.pretokenized { respaced(line, |word| word) } else { tokenize(line) };
        if self.lowercase { tokens.to_lowercase() } else { tokens }
    }

    /// The tokens of an N-best list, from any tokenizer, as the model's words.
    pub fn retokenized(self, tokens: &str) -> String {
        self.tokens(&if self.pretokenized {
            respaced(tokens, unmarked)
        } else {
            detokenize(tokens)
        })
    }

    /// The model's words as text for a reader.
    pub fn output(self, tokens: &str) -> String {
        if self.pretokenized { tokens.to_owned() } else { detokenize(tokens) }
    }

    /// The same text, with the place of each word in it.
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

/// The words between the spaces of `line`, as they are.
pub fn spaced_tokens(line: &str) -> Vec<Token> {
    let token = |word: &str| Token { text: word.to_owned(), range: range_in(line, word) };
    line.split_ascii_whitespace().map(token).collect()
}

fn respaced(line: &str, form: fn(&str) -> &str) -> String {
    line.split_ascii_whitespace().map(form).collect::<Vec<_>>().join(" ")
}
