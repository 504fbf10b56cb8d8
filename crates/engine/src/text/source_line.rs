//! A line to translate: the user's tokens, and the words that the decoder is given for them.
//!
//! Those words are *keys*: the forms under which the grammar knows the tokens, such as their lower
//! case.

use std::ops::Range;

use hiero_corpus::check_word_count;
use hiero_decoder::SourceWord;
use hiero_grammar::Grammar;
use hiero_io::{Error, Result};
use hiero_nbest::DerivationStep;
use hiero_tokenize::{Token, whitespace_tokens};
use itertools::Itertools;

use crate::text::processing::TextProcessing;
use crate::text::unknown_words::known_forms;

/// The tokens of a line, each with its byte range in the line.
#[derive(Clone)]
pub struct SourceLine {
    /// The tokens, in the order of the line.
    pub tokens: Vec<Token>,
}

impl SourceLine {
    /// Tokenizes a user's `line`, unless it has too many words.
    pub fn new(line: &str, text: TextProcessing) -> Result<Self> {
        let tokens = text.form().tokens_with_offsets(line);
        check_word_count(tokens.len()).map(|()| Self { tokens }).map_err(Error::Invalid)
    }

    /// A line that consists of a model's own tokens, with spaces between them.
    pub(crate) fn tokenized(tokens: &str) -> Self {
        Self { tokens: whitespace_tokens(tokens) }
    }

    /// The text of each token.
    pub fn words(&self) -> impl Iterator<Item = &str> {
        self.tokens.iter().map(|token| token.text.as_str())
    }

    /// Its tokens with single spaces between them.
    pub fn joined(&self) -> String {
        self.words().join(" ")
    }

    /// The keys to look up in `grammar`. A token gives one key, several if it is a compound that is
    /// split, or none if it is punctuation and the model is for speech.
    pub fn keys(&self, text: TextProcessing, grammar: &Grammar) -> Keys<'_> {
        let mut keys = Vec::new();
        for (token_index, token) in self.words().enumerate() {
            let forms = text.key(token).map(|key| known_forms(grammar, key, text.split_unknown));
            keys.extend(forms.into_iter().flatten().map(|form| Key { form, token_index }));
        }
        Keys { tokens: &self.tokens, keys }
    }
}

struct Key {
    form: String,
    token_index: usize,
}

/// The decoder's input for a line. The decoder's positions count keys, which differ from tokens:
/// `[das, arbeitsplatzangebot]` may give the keys `[das, arbeitsplatz, angebot]`, whose token
/// indices are `[0, 1, 1]`.
pub struct Keys<'a> {
    tokens: &'a [Token],
    keys: Vec<Key>,
}

impl Keys<'_> {
    /// Each key with its token, which the decoder copies if it cannot translate the key.
    pub fn words(&self) -> Vec<SourceWord<'_>> {
        let surface = |key: &Key| self.tokens[key.token_index].text.as_str();
        self.keys.iter().map(|key| SourceWord { key: &key.form, surface: surface(key) }).collect()
    }

    /// The forms under which the grammar knows the words.
    pub fn forms(&self) -> Vec<&str> {
        self.keys.iter().map(|key| key.form.as_str()).collect()
    }

    /// The index of the token that gave the key at `position`.
    pub fn token_index(&self, position: usize) -> usize {
        self.keys[position].token_index
    }

    /// Turns the source positions in `step`, which count keys, into indices of tokens.
    pub fn to_token_positions(&self, step: &mut DerivationStep) {
        let convert = |span: &mut Range<usize>| {
            *span = self.token_index(span.start)..self.token_index(span.end - 1) + 1
        };
        step.children.iter_mut().chain([&mut step.span]).for_each(convert);
        let positions =
            step.links.iter_mut().map(|(source, _)| source).chain(&mut step.unknown_word);
        positions.for_each(|position| *position = self.token_index(*position));
    }
}
