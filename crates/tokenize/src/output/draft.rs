//! A translation while it is still tokens.

use itertools::Itertools;

use crate::input::line::{ForcedKind, Line};
use crate::plain::marks::unmarked;

/// The tokens of a translation, with their links to the tokens of its [`Line`].
#[derive(Clone, Debug)]
pub struct Draft {
    /// One for each sentence of the line.
    pub(crate) sentences: Vec<Vec<Word>>,
}

#[derive(Clone, Debug)]
pub(crate) struct Word {
    /// With its spacing marks.
    pub token: String,
    /// The positions of the source tokens that it is linked to.
    pub sources: Vec<usize>,
    pub origin: Origin,
}

/// Who chose a word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    Model,
    /// It is the class token of the protected span at this position.
    Protected(usize),
    Forced(ForcedKind),
}

impl Word {
    pub fn text(&self) -> &str {
        unmarked(&self.token)
    }
}

impl Draft {
    /// A translation of `line`. `links` are (source, target) positions. `sentence_ends` has the
    /// target position at which each sentence's translation ends, and may lack the last.
    pub fn new(
        line: &Line,
        tokens: &str,
        links: &[(usize, usize)],
        sentence_ends: &[usize],
    ) -> Self {
        let word = |token: &str| Word {
            token: token.to_owned(),
            sources: Vec::new(),
            origin: Origin::Model,
        };
        let mut words = hiero_io::words(tokens).map(word).collect_vec();
        for &(source, target) in links {
            words.get_mut(target).into_iter().for_each(|word| word.sources.push(source));
        }
        let (count, mut words, mut start) = (line.sentences.len(), words.into_iter(), 0);
        let sentence = |index: usize| {
            let end = sentence_ends
                .get(index)
                .filter(|_| index + 1 < count)
                .map_or(usize::MAX, |&end| end);
            words.by_ref().take(end.saturating_sub(std::mem::replace(&mut start, end))).collect()
        };
        Self { sentences: (0..count).map(sentence).collect() }
    }

    pub(crate) fn words(&self) -> impl Iterator<Item = &Word> {
        self.sentences.iter().flatten()
    }

    /// Its tokens with single spaces between them.
    pub fn tokens(&self) -> String {
        self.words().map(|word| &word.token).join(" ")
    }

    /// Its links as (source, target) positions.
    pub fn links(&self) -> Vec<(usize, usize)> {
        let of_word = |(target, word): (usize, &Word)| {
            word.sources.iter().map(|&source| (source, target)).collect_vec()
        };
        self.words().enumerate().flat_map(of_word).collect()
    }

    /// The target position at which each sentence's translation ends.
    pub fn sentence_ends(&self) -> Vec<usize> {
        let end = |end: &mut usize, words: &Vec<Word>| {
            *end += words.len();
            Some(*end)
        };
        self.sentences.iter().scan(0, end).collect()
    }
}
