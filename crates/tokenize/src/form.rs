//! How a model reads and writes text, which the two sides of a hybrid must agree on.

use serde::{Deserialize, Serialize};

use crate::{detokenize, tokenize, unmarked};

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
    /// A user's line as the model's words.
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
}

fn respaced(line: &str, form: fn(&str) -> &str) -> String {
    line.split_ascii_whitespace().map(form).collect::<Vec<_>>().join(" ")
}
