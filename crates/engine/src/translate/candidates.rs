//! One line's tokenized candidates from any kind of model, and their conversion to text.
//!
//! A *pivot* chains two systems, its *legs*, through a third language. A *link* is one point of a
//! word alignment.

use std::ops::Range;

use hiero_nbest::{Candidate, compose_links};
use hiero_tokenize::{Draft, Line, Writer, Written};
use itertools::Itertools;

use crate::model::system::System;
use crate::translate::translation::{Alternative, Link, MemoryMatch, Translation};

/// The output of a pivot's first leg, which is the source of its second leg.
pub(crate) struct PivotLine {
    pub source: Line,
    /// The links from the input to `source`.
    pub links: Vec<(usize, usize)>,
    /// The positions in the input of the words that the first leg could not translate.
    pub unknown_positions: Vec<usize>,
}

/// A line of the user's, which has been read.
pub(crate) struct ReadLine {
    pub line: Line,
    pub learned: Option<LearnedInput>,
}

/// The learned translation of a whole line.
pub(crate) struct LearnedInput {
    /// Its tokens, with single spaces between them, and their links to the line's.
    pub tokens: String,
    pub links: Vec<(usize, usize)>,
    /// The bytes of the line, without any white space at its ends.
    pub source: Range<usize>,
    /// The text as it was given, in place of what the tokens would be written as.
    pub written: Written,
}

/// The tokenized translations of one line, with their features.
pub struct Candidates<'a> {
    /// The user's line.
    pub input: &'a Line,
    /// The names of each candidate's feature values.
    pub feature_names: &'a [String],
    /// At least one candidate, the best first. They may be built lazily.
    pub list: &'a mut dyn Iterator<Item = Candidate>,
    /// The byte ranges, in the user's line, of the words that had no translation. It is empty
    /// unless links are wanted.
    pub unknown_words: Vec<Range<usize>>,
    /// Whether a Transformer's best translation was cut at its limit on length.
    pub is_truncated: bool,
    /// The parts of the user's line for which the best candidate is from the translation memory.
    pub memory: Vec<MemoryMatch>,
    /// If the whole line was learned, the best candidate's tokens and exact text.
    pub(crate) learned: Option<&'a LearnedInput>,
    pub(crate) writer: Writer<'a>,
    pub(crate) pivot: Option<&'a PivotLine>,
    pub(crate) wants_links: bool,
}

/// Writes `candidate`, which translates `input`, by way of `pivot` if there is one.
fn write(
    writer: &Writer,
    input: &Line,
    pivot: Option<&PivotLine>,
    candidate: &Candidate,
) -> Written {
    let links = match pivot {
        Some(pivot) => compose_links(&pivot.links, &candidate.alignment()),
        None => candidate.alignment(),
    };
    writer.write(input, Draft::new(input, &candidate.text, &links, &candidate.part_ends))
}

/// The text of each of `candidates`, which `system` found for `input`.
pub(crate) fn texts(
    system: &System,
    input: &Line,
    pivot: Option<&PivotLine>,
    candidates: &[Candidate],
) -> Vec<String> {
    system.with_writer(|writer| {
        candidates.iter().map(|candidate| write(&writer, input, pivot, candidate).text).collect()
    })
}

impl PivotLine {
    /// Joins those of a line's sentences, each of which comes with its position in that line.
    pub fn join(sentences: impl Iterator<Item = (usize, Self)>) -> Self {
        let mut joined =
            Self { source: Line::default(), links: Vec::new(), unknown_positions: Vec::new() };
        for (start, Self { source, links, unknown_positions }) in sentences {
            let length = joined.source.tokens.len();
            joined
                .links
                .extend(links.into_iter().map(|(input, pivot)| (start + input, length + pivot)));
            joined
                .unknown_positions
                .extend(unknown_positions.into_iter().map(|position| start + position));
            joined.source.sentences.push(length..length + source.tokens.len());
            joined.source.tokens.extend(source.tokens);
        }
        joined
    }
}

impl<'a> Candidates<'a> {
    /// The tokens in the pivot language, if this is a pivot model.
    pub fn pivot_source(&self) -> Option<&'a Line> {
        self.pivot.map(|pivot| &pivot.source)
    }

    /// The tokens that derivations refer to.
    pub fn source(&self) -> &'a Line {
        self.pivot_source().unwrap_or(self.input)
    }

    /// One of its candidates as text, with links between byte ranges of the input and of that text.
    pub fn write(&self, candidate: &Candidate) -> Alternative {
        let Written { text, links } = match self.learned.filter(|it| it.tokens == candidate.text) {
            Some(learned) => learned.written.clone(),
            None => write(&self.writer, self.input, self.pivot, candidate),
        };
        let link = |(source, target): (usize, _)| Link {
            source: self.input.tokens[source].range.clone(),
            target,
        };
        let links = links.into_iter().filter(|_| self.wants_links).map(link).collect();
        Alternative { text, score: candidate.score, links }
    }

    /// Tokens that give `text`, which is what [`Self::write`] made of `candidate`. They are the
    /// candidate's own unless writing changed more than their spacing.
    pub fn tokens_of(&self, candidate: &Candidate, text: &str) -> String {
        let form = self.writer.form;
        if form.output(&candidate.text) == text {
            candidate.text.clone()
        } else {
            form.given_tokens(text)
        }
    }

    pub(crate) fn into_translation(self) -> Translation {
        let mut alternatives = Vec::new();
        while let Some(candidate) = self.list.next() {
            alternatives.push(self.write(&candidate));
        }
        // Different tokens can give the same text.
        let mut alternatives = alternatives.into_iter().unique_by(|it| it.text.clone());
        let Alternative { text, score, links } =
            alternatives.next().expect("every line has a candidate");
        let Self { unknown_words, is_truncated, memory, .. } = self;
        Translation {
            text,
            score,
            links,
            unknown_words,
            alternatives: alternatives.collect(),
            is_truncated,
            memory,
        }
    }
}
