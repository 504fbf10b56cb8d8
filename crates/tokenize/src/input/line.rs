//! A line as a model is given it: tokens in sentences, and the constraints on their translation.
//!
//! A *position* counts tokens. Where it names a place between two tokens, it is that of the second.

use std::collections::BTreeMap;
use std::ops::Range;

use itertools::Itertools;

use crate::entities::unescape;
use crate::input::layout::Layout;
use crate::offsets::Token;
use crate::plain::marks::{unmarked, with_text};
use crate::text_form::whitespace_tokens;

/// A line that is ready to be translated.
#[derive(Clone, Debug, Default)]
pub struct Line {
    /// Its words and punctuation. A protected span is one class token, and tags are left out.
    pub tokens: Vec<Token>,
    /// The positions of its sentences. Together they hold all tokens.
    pub sentences: Vec<Range<usize>>,
    /// What its translation must obey.
    pub constraints: Constraints,
    /// The protected spans, by their positions.
    pub(crate) protected: BTreeMap<usize, Protected>,
    /// What stood between the tokens. It is `None` for text that came tokenized.
    pub(crate) layout: Option<Layout>,
}

/// The text that a class token stands for.
#[derive(Clone, Debug)]
pub(crate) struct Protected {
    pub text: String,
    /// Whether it has no markup, so that it may be part of a glossary's term.
    pub is_literal: bool,
}

/// What a translation must obey.
#[derive(Clone, Debug, Default)]
pub struct Constraints {
    /// The spans whose translations are given, in order. They do not overlap, and each is within a
    /// sentence.
    pub forced: Vec<Forced>,
    /// The positions of the placeholders that must keep their order, such as `%s`.
    pub positional: Vec<usize>,
    /// Moses' walls.
    pub walls: Vec<Wall>,
    /// Moses' zones: spans that are translated without a break. They are nested or disjoint.
    pub zones: Vec<Range<usize>>,
}

/// A place that no reordering may cross.
#[derive(Clone, Debug)]
pub struct Wall {
    /// The position after it.
    pub position: usize,
    /// The words that it divides: those of its zone, or of the whole line.
    pub scope: Range<usize>,
}

/// A span that must be translated in one of some given ways.
#[derive(Clone, Debug)]
pub struct Forced {
    /// Its positions. There are 1 to [`Self::MAX_TOKENS`].
    pub span: Range<usize>,
    /// At least one translation.
    pub translations: Vec<ForcedTranslation>,
    /// Whether the translation's case may change.
    pub kind: ForcedKind,
}

/// One of the ways to translate a [`Forced`] span.
#[derive(Clone, Debug, PartialEq)]
pub struct ForcedTranslation {
    /// Its tokens, with spaces between them.
    pub tokens: String,
    /// The natural log of the probability that the user gave it.
    pub log_probability: f32,
}

/// Whether the case of a forced translation may change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ForcedKind {
    /// A glossary's term, whose case follows the sentence.
    Term,
    /// It is written exactly as given.
    Verbatim,
}

impl Forced {
    /// The most tokens in a span, which must fit into one segment of the decoder's search.
    pub const MAX_TOKENS: usize = 100;

    /// A span that is translated by exactly these `tokens`.
    pub fn verbatim(span: Range<usize>, tokens: String) -> Self {
        let translations = vec![ForcedTranslation { tokens, log_probability: 0.0 }];
        Self { span, translations, kind: ForcedKind::Verbatim }
    }
}

impl Constraints {
    /// The forced span that holds `position`.
    pub fn forced_at(&self, position: usize) -> Option<&Forced> {
        self.forced_in(&(position..position + 1)).first()
    }

    /// The forced spans that overlap `span`.
    pub fn forced_in(&self, span: &Range<usize>) -> &[Forced] {
        let start = self.forced.partition_point(|forced| forced.span.end <= span.start);
        let count = self.forced[start..].partition_point(|forced| forced.span.start < span.end);
        &self.forced[start..start + count]
    }

    /// The positions of the walls and of the zones' edges, in order.
    pub fn borders(&self) -> Vec<usize> {
        let edges = self.zones.iter().flat_map(|zone| [zone.start, zone.end]);
        edges.chain(self.walls.iter().map(|wall| wall.position)).sorted().dedup().collect()
    }

    /// Those that concern `span`, with positions that count from its start.
    pub fn within(&self, span: &Range<usize>) -> Self {
        let clip = |position: usize| position.clamp(span.start, span.end) - span.start;
        self.converted(|range| clip(range.start)..clip(range.end))
    }

    /// Adds forced spans, which must overlap no other.
    pub fn add_forced(&mut self, forced: impl IntoIterator<Item = Forced>) {
        self.forced.extend(forced);
        self.forced.sort_by_key(|forced| forced.span.start);
    }

    /// These constraints, for positions that `convert` has changed. It takes a span to a span, and
    /// a constraint whose span becomes empty is dropped.
    pub fn converted(&self, convert: impl Fn(Range<usize>) -> Range<usize>) -> Self {
        let kept =
            |span: &Range<usize>| Some(convert(span.clone())).filter(|span| !span.is_empty());
        let forced = |forced: &Forced| Some(Forced { span: kept(&forced.span)?, ..forced.clone() });
        let wall = |Wall { position, scope }: &Wall| {
            let (position, scope) = (kept(&(*position..scope.end))?.start, kept(scope)?);
            (position > scope.start).then_some(Wall { position, scope })
        };
        let positional = |&position: &usize| Some(kept(&(position..position + 1))?.start);
        Self {
            forced: self.forced.iter().filter_map(forced).collect(),
            positional: self.positional.iter().filter_map(positional).collect(),
            walls: self.walls.iter().filter_map(wall).collect(),
            zones: self.zones.iter().filter_map(kept).collect(),
        }
    }
}

impl Line {
    /// A line of one sentence that consists of a model's own `tokens`, with spaces between them.
    pub fn of_tokens(tokens: &str) -> Self {
        Self::of_one_sentence(whitespace_tokens(tokens))
    }

    pub(crate) fn of_one_sentence(tokens: Vec<Token>) -> Self {
        let sentences = Vec::from_iter((!tokens.is_empty()).then_some(0..tokens.len()));
        Self { tokens, sentences, ..Self::default() }
    }

    /// The text of each token, with its spacing marks.
    pub fn token_texts(&self) -> impl Iterator<Item = &str> + Clone {
        self.tokens.iter().map(|token| token.text.as_str())
    }

    /// The text of each token, without its spacing marks.
    pub fn words(&self) -> impl Iterator<Item = &str> + Clone {
        self.token_texts().map(unmarked)
    }

    /// Its tokens with single spaces between them.
    pub fn joined(&self) -> String {
        self.joined_at(0..self.tokens.len())
    }

    /// The tokens at `span`, with single spaces between them.
    pub fn joined_at(&self, span: Range<usize>) -> String {
        self.tokens[span].iter().map(|token| token.text.as_str()).join(" ")
    }

    /// Whether the token at `position` is written together with the one before it.
    pub fn is_attached(&self, position: usize) -> bool {
        position > 0 && self.tokens[position - 1].range.end == self.tokens[position].range.start
    }

    /// Whether it was read from raw text, and so knows what stood between its tokens.
    pub fn is_raw(&self) -> bool {
        self.layout.is_some()
    }

    /// Whether its translation can be written only with links between the words.
    pub fn needs_links(&self) -> bool {
        !self.protected.is_empty()
            || !self.constraints.forced.is_empty()
            || self.layout.as_ref().is_some_and(|layout| layout.needs_links)
    }

    /// The tokens at `span` as the user wrote them, with a protected span's own text.
    pub fn written_tokens(&self, span: Range<usize>) -> String {
        let written = |position: usize| match self.protected.get(&position) {
            Some(protected) => with_text(&self.tokens[position].text, &unescape(&protected.text)),
            None => self.tokens[position].text.clone(),
        };
        span.map(written).join(" ")
    }

    /// Whether a sentence begins at `position`, with a tag before it.
    pub(crate) fn has_tag_between_sentences(&self, position: usize) -> bool {
        let index = self.sentences.binary_search_by_key(&position, |sentence| sentence.start).ok();
        index
            .zip(self.layout.as_ref())
            .is_some_and(|(index, layout)| !layout.gaps[index].tags.is_empty())
    }

    /// Removes each boundary between sentences that a forced span runs through.
    pub(crate) fn join_sentences_within_forced_spans(&mut self) {
        for index in (1..self.sentences.len()).rev() {
            let start = self.sentences[index].start;
            if self.constraints.forced_at(start).is_some_and(|forced| forced.span.start < start) {
                self.sentences[index - 1].end = self.sentences.remove(index).end;
                self.layout.iter_mut().for_each(|layout| drop(layout.gaps.remove(index)));
            }
        }
    }

    /// One of its sentences as a line, to be translated alone. Only the whole line can be written.
    pub fn sentence(&self, span: Range<usize>) -> Self {
        let protected = self.protected.range(span.clone());
        Self {
            constraints: self.constraints.within(&span),
            protected: protected
                .map(|(&position, it)| (position - span.start, it.clone()))
                .collect(),
            ..Self::of_one_sentence(self.tokens[span.clone()].to_vec())
        }
    }
}
