//! A line to translate: the user's tokens, and the words that the decoder is given for them.

use std::ops::Range;

use hiero_decoder::SourceWord;
use hiero_grammar::Grammar;
use hiero_nbest::Step;
use hiero_text::{check_words, words};

use crate::preparation::Preparation;
use crate::unknown::known_forms;

/// The tokens of a line that is within the limit.
#[derive(Clone)]
pub(crate) struct SourceLine(pub Vec<String>);

impl SourceLine {
    pub fn new(line: &str, text: Preparation) -> Result<Self, String> {
        let tokens = text.tokens(line);
        check_words(&tokens).map(|()| Self(words(&tokens).map(str::to_owned).collect()))
    }

    /// What to look up in `grammar`. A token gives one key, several if it is split, or none.
    pub fn keys(&self, text: Preparation, grammar: &Grammar) -> Keys<'_> {
        let mut keys = Vec::new();
        for (position, token) in self.0.iter().enumerate() {
            let forms = text.key(token).map(|key| known_forms(grammar, key, text.split_unknown));
            keys.extend(forms.into_iter().flatten().map(|key| (key, position)));
        }
        Keys { tokens: &self.0, keys }
    }
}

/// The decoder's input for a line.
pub(crate) struct Keys<'a> {
    tokens: &'a [String],
    /// Each with the position of its token.
    keys: Vec<(String, usize)>,
}

impl Keys<'_> {
    pub fn words(&self) -> Vec<SourceWord<'_>> {
        self.keys
            .iter()
            .map(|(key, position)| SourceWord { key, surface: &self.tokens[*position] })
            .collect()
    }

    /// Makes the positions in `step` those of the tokens.
    pub fn restore_positions(&self, step: &mut Step) {
        let restore = |span: &mut Range<usize>| {
            *span = self.keys[span.start].1..self.keys[span.end - 1].1 + 1
        };
        step.children.iter_mut().chain([&mut step.span]).for_each(restore);
        step.links.iter_mut().for_each(|link| link.0 = self.keys[link.0].1);
    }
}
