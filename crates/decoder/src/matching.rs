//! The scan: every placement of a source side's words in the sentence.
//!
//! A match fixes the words and the gaps between them. How far a gap at either edge reaches depends
//! on the span that the rule is applied to, and is left to `application`.

use hiero_grammar::{Grammar, MAX_GAPS, Orientation, Prefix, Symbol};
use hiero_text::WordId;

use crate::feature::Weighted;
use crate::options::Options;
use crate::orientation::WordOrientations;
use crate::span::{Span, Spans};
use crate::{Decoder, SourceWord};

/// The place of a source side in the sentence.
#[derive(Clone, Copy, Default)]
pub(crate) struct Pattern {
    /// From its first word to its last.
    pub extent: Span,
    pub words: u8,
    pub left_gap: bool,
    pub right_gap: bool,
    /// Those past the count are empty.
    inner: [Span; MAX_GAPS],
    inner_count: u8,
}

impl Pattern {
    /// The gaps between its words.
    fn inner(&self) -> &[Span] {
        &self.inner[..self.inner_count.into()]
    }

    /// `spans` and then those gaps.
    #[inline(always)]
    pub fn gaps_after(&self, spans: Spans) -> Spans {
        self.inner.iter().fold(spans, |spans, gap| spans.and(gap.start, gap.end))
    }

    #[inline]
    pub fn gaps(&self) -> usize {
        usize::from(self.inner_count + u8::from(self.left_gap) + u8::from(self.right_gap))
    }

    /// Its symbols: the position of each word, and `None` for each gap.
    pub fn symbols(&self) -> impl Iterator<Item = Option<usize>> {
        let middle = (self.extent.start..self.extent.end).filter_map(|position| {
            match self.inner().iter().find(|gap| (gap.start..gap.end).contains(&position)) {
                Some(gap) => (gap.start == position).then_some(None),
                None => Some(Some(position.into())),
            }
        });
        self.left_gap
            .then_some(None)
            .into_iter()
            .chain(middle)
            .chain(self.right_gap.then_some(None))
    }
}

/// A group of options at one place.
#[derive(Clone, Copy)]
pub(crate) struct Match {
    pub pattern: Pattern,
    pub swapped: bool,
    pub group: u32,
    /// In each orientation, the weighted features of the words around it.
    pub context: [f32; 5],
    /// `context` plus the estimate of its best option.
    pub best: [f32; 5],
}

/// What a source word gives that has no rule of its own.
#[derive(Clone, Copy)]
pub(crate) enum StandIn<'a> {
    /// Its best translation in the lexical tables.
    Lexical(&'a str),
    /// It is unknown, and copied or dropped.
    Unknown(Option<&'a str>),
}

impl<'a> StandIn<'a> {
    pub fn word(self) -> Option<&'a str> {
        match self {
            Self::Lexical(word) => Some(word),
            Self::Unknown(word) => word,
        }
    }
}

pub(crate) fn stand_in<'a>(
    grammar: &'a Grammar,
    word: &SourceWord<'a>,
    drop_unknown: bool,
) -> StandIn<'a> {
    match grammar.source_words().id(word.key).and_then(|word| grammar.best_translation(word)) {
        Some(translation) => StandIn::Lexical(grammar.target_words().word(translation)),
        None => StandIn::Unknown((!drop_unknown).then_some(word.surface)),
    }
}

/// The matches of one sentence.
#[derive(Default)]
pub(crate) struct Matches {
    pub all: Vec<Match>,
    /// For each first word, where its anchored and its floating matches start in `all`.
    starts: Vec<[usize; 2]>,
    ids: Vec<Option<WordId>>,
    /// What the scan has found, in the order of first words, with the number of each source side.
    scanned: Vec<(Pattern, u32)>,
    pub orientations: WordOrientations,
    /// The most words that any match has.
    pub most_words: usize,
}

impl Matches {
    /// Finds the matches of `words`. A word with no rule of its own gets a stand-in.
    pub fn fill(
        &mut self,
        decoder: &Decoder,
        options: &mut Options,
        words: &[SourceWord],
        drop_unknown: bool,
    ) {
        let grammar = &decoder.models.grammar;
        self.all.clear();
        self.starts.clear();
        self.ids.clear();
        self.scanned.clear();
        self.ids.extend(words.iter().map(|word| grammar.source_words().id(word.key)));
        self.orientations.fill(grammar, &options.prior, &self.ids);
        let after_gap = grammar.root().then(Symbol::Gap);
        for start in 0..words.len() as u8 {
            let pattern = Pattern { extent: Span::new(start, start), ..Pattern::default() };
            self.scan(decoder, options, grammar.root(), pattern, start);
            if let Some(prefix) = after_gap.filter(|_| start > 0) {
                self.scan(decoder, options, prefix, Pattern { left_gap: true, ..pattern }, start);
            }
        }
        options.weigh_requested();
        let mut next = 0;
        for (start, word) in (0..).zip(words) {
            let first = self.all.len();
            while let Some(&(pattern, side)) = self.scanned.get(next)
                && pattern.extent.start == start
            {
                options
                    .groups_of(side)
                    .for_each(|group| self.add(decoder, options, pattern, group));
                next += 1;
            }
            let is_own = |found: &Match| found.pattern.words == 1 && found.pattern.gaps() == 0;
            if !self.all[first..].iter().any(is_own) {
                let group = options.pass_through(stand_in(grammar, word, drop_unknown).word());
                let extent = Span::new(start, start + 1);
                self.add(
                    decoder,
                    options,
                    Pattern { extent, words: 1, ..Pattern::default() },
                    group,
                );
            }
            let floats = |found: &Match| found.pattern.left_gap || found.pattern.gaps() == 0;
            self.all[first..].sort_by_key(|found| (floats(found), found.pattern.extent.end));
            self.starts
                .push([first, first + self.all[first..].partition_point(|found| !floats(found))]);
        }
        self.starts.push([self.all.len(); 2]);
        self.most_words =
            self.all.iter().map(|found| found.pattern.words.into()).max().unwrap_or(1);
    }

    /// The matches that start at `position` and only apply to spans that start there, by their end.
    #[inline]
    pub fn anchored(&self, position: u8) -> std::ops::Range<usize> {
        let [start, end] = self.starts[usize::from(position)];
        start..end
    }

    /// The other matches that start at `position`, by their end.
    #[inline]
    pub fn floating(&self, position: u8) -> std::ops::Range<usize> {
        self.starts[usize::from(position)][1]..self.starts[usize::from(position) + 1][0]
    }

    /// Goes on from `prefix` with the word at `position`, and from there with a word or a gap.
    fn scan(
        &mut self,
        decoder: &Decoder,
        options: &mut Options,
        prefix: Prefix,
        mut pattern: Pattern,
        position: u8,
    ) {
        let Some(prefix) =
            self.ids[usize::from(position)].and_then(|word| prefix.then(Symbol::Word(word)))
        else {
            return;
        };
        let next = position + 1;
        pattern.extent.end = next;
        pattern.words += 1;
        self.note(options, prefix, pattern);
        let length = self.ids.len() as u8;
        let limit = length.min(pattern.extent.start.saturating_add(decoder.max_span()));
        if next < limit {
            self.scan(decoder, options, prefix, pattern, next);
        }
        if next == length || pattern.gaps() == MAX_GAPS {
            return;
        }
        let Some(prefix) = prefix.then(Symbol::Gap) else { return };
        self.note(options, prefix, Pattern { right_gap: true, ..pattern });
        let gap = usize::from(pattern.inner_count);
        pattern.inner_count += 1;
        for resume in next + 1..limit {
            pattern.inner[gap] = Span::new(next, resume);
            self.scan(decoder, options, prefix, pattern, resume);
        }
    }

    fn note(&mut self, options: &mut Options, prefix: Prefix, pattern: Pattern) {
        self.scanned.extend(prefix.side().map(|side| (pattern, options.request(side))));
    }

    fn add(&mut self, decoder: &Decoder, options: &Options, pattern: Pattern, group: u32) {
        let context = Orientation::ALL.map(|orientation| {
            let mut weighted = Weighted::new(decoder.weights.values());
            self.orientations.features(
                pattern.extent.start.into(),
                pattern.extent.end.into(),
                orientation,
                &mut weighted,
            );
            weighted.score
        });
        let found = &options.groups[group as usize];
        let best =
            std::array::from_fn(|orientation| context[orientation] + found.best[orientation]);
        // A stored rule is not trusted to have the gaps that it says it swaps.
        let swapped = found.swapped && pattern.gaps() == MAX_GAPS;
        self.all.push(Match { pattern, swapped, group, context, best });
    }
}
