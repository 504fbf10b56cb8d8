//! What a system has learned since it was trained, as an immutable snapshot.
//!
//! A learned pair acts in three ways: its line is remembered with the exact text of its
//! translation, its sentences give rules, and their targets go into a cache LM.

use std::hash::BuildHasher;
use std::sync::Arc;

use hiero_align::Link;
use hiero_formats::Cells;
use hiero_grammar::{AdaptedGrammar, Grammar, LearnedText, PairText, Revision};
use hiero_io::{SnapshotMap, normalize_line, words};
use hiero_lm::CacheModel;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use crate::model::journal::{Analysis, Record, Sentences};

/// Fewer pairs are learned on the caller's thread, and do not wait for those of a pool.
pub(crate) const MIN_PARALLEL_PAIRS: usize = 16;

/// The latest translation of a whole line.
pub(crate) struct LearnedLine {
    /// How many lines were learned before it.
    pub number: u64,
    /// The number of [`Cells`] of its source.
    pub source_cells: usize,
    /// As the user gave it.
    pub text: String,
    /// These two are as in [`Analysis`].
    pub tokens: String,
    pub links: Vec<(usize, usize)>,
    /// The hashes of its sentences.
    sentences: Vec<HashedPair>,
}

#[derive(Clone, Copy)]
struct HashedPair {
    source: u64,
    target: u64,
    /// Whether it is the only sentence of its line.
    is_alone: bool,
}

/// A clone is cheap, and shares all that it does not change.
#[derive(Clone)]
pub(crate) struct Learned {
    pub text: LearnedText,
    pub lm: CacheModel,
    pub lm_revision: Revision,
    /// By the [`line_key`] of their sources.
    lines: SnapshotMap<Arc<str>, Arc<LearnedLine>>,
    line_count: u64,
    /// The latest pair of each source sentence.
    sentences: SnapshotMap<u64, HashedPair>,
}

/// The form in which two lines count as the same: in NFC, with single spaces between their words.
pub(crate) fn line_key(line: &str) -> String {
    words(&normalize_line(line)).join(" ")
}

impl Learned {
    pub fn new(grammar: &Grammar) -> Self {
        Self {
            text: LearnedText::new(grammar),
            lm: CacheModel::default(),
            lm_revision: Revision::unique(),
            lines: SnapshotMap::default(),
            line_count: 0,
            sentences: SnapshotMap::default(),
        }
    }

    /// The translation that was last learned for `line`, unless one of its sentences has since been
    /// corrected in a line of another extent. Two lines of one sentence each, which differ only in
    /// their markup or case, do not correct each other.
    pub fn line(&self, line: &str) -> Option<&Arc<LearnedLine>> {
        let still_holds = |own: &HashedPair| {
            self.sentences.get(&own.source).is_none_or(|latest| {
                latest.target == own.target || (latest.is_alone && own.is_alone)
            })
        };
        self.lines
            .get(line_key(line).as_str())
            .filter(|line| line.sentences.iter().all(still_holds))
    }

    /// Adds pairs that have been analyzed with `grammar`, from the oldest to the newest.
    pub fn add(&mut self, grammar: &Grammar, records: &[Record]) {
        let mut pairs = Vec::new();
        for record in records.iter().filter(|record| !record.is_foreign) {
            let Some(Analysis { tokens, links, sentences, .. }) = &record.analysis else {
                continue;
            };
            pairs.extend(sentences.iter().filter_map(|it| SentencePair::new(it, !record.in_bulk)));
            let hashed = |pair: &Sentences| HashedPair {
                source: FxBuildHasher.hash_one(&pair.source),
                target: FxBuildHasher.hash_one(&pair.target),
                is_alone: sentences.len() == 1,
            };
            // A line may translate a repeated sentence in two ways, and then the later one counts.
            let sentences =
                sentences.iter().rev().map(hashed).unique_by(|pair| pair.source).collect_vec();
            for &pair in &sentences {
                self.sentences.insert(pair.source, pair);
            }
            if !record.from_pivot {
                let line = LearnedLine {
                    number: self.line_count,
                    source_cells: Cells::of(&record.source).ranges.len(),
                    text: record.target.clone(),
                    tokens: tokens.clone(),
                    links: links.clone(),
                    sentences,
                };
                self.lines.insert(line_key(&record.source).into(), line.into());
                self.line_count += 1;
            }
        }
        let Self { text, lm, .. } = self;
        let mut add_rules = || {
            let add = |pair: &SentencePair| {
                text.add(grammar, pair.text(), pair.links.clone(), pair.may_correct)
            };
            pairs.iter().filter_map(add).collect_vec()
        };
        let mut add_ngrams = || pairs.iter().for_each(|pair| lm.add(pair.target.iter().copied()));
        let (replaced, ()) = match pairs.len() {
            ..MIN_PARALLEL_PAIRS => (add_rules(), add_ngrams()),
            _ => rayon::join(add_rules, add_ngrams),
        };
        let rules = AdaptedGrammar::new(grammar, Some(text));
        replaced
            .iter()
            .for_each(|target| lm.remove(target.iter().map(|&id| rules.target_text(id))));
        self.lm_revision = Revision::unique();
    }
}

/// [`Sentences`] that are fit to be learned, whatever the file had.
struct SentencePair<'a> {
    source: Vec<&'a str>,
    target: Vec<&'a str>,
    links: Vec<Link>,
    may_correct: bool,
}

impl<'a> SentencePair<'a> {
    fn new(sentences: &'a Sentences, may_correct: bool) -> Option<Self> {
        let [source, target] =
            [&sentences.source, &sentences.target].map(|it| words(it).collect_vec());
        let is_within = |link: &Link| {
            usize::from(link.source) < source.len() && usize::from(link.target) < target.len()
        };
        let links = sentences.links.iter().map(|&(source, target)| Link { source, target });
        let links = links.filter(is_within).sorted().dedup().collect();
        Some(Self { source, target, links, may_correct }).filter(|pair| pair.text().is_learnable())
    }

    fn text(&self) -> PairText<'_> {
        PairText { source: &self.source, target: &self.target }
    }
}
