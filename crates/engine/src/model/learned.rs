//! What a system has learned since it was trained, as an immutable snapshot.
//!
//! A learned pair acts in three ways: its line is remembered with the exact text of its
//! translation, its sentences give rules, and their targets go into a cache LM.

use std::sync::Arc;

use hiero_align::Link;
use hiero_grammar::{AdaptedGrammar, Grammar, LearnedText, PairText, Revision};
use hiero_io::{SnapshotMap, normalize_line, words};
use hiero_lm::CacheModel;
use itertools::Itertools;

use crate::model::journal::{Analysis, Record, Sentences};

/// Fewer pairs are learned on the caller's thread, and do not wait for those of a pool.
pub(crate) const MIN_PARALLEL_PAIRS: usize = 16;

/// The latest translation of a whole line.
pub(crate) struct LearnedLine {
    /// As the user gave it.
    pub text: String,
    /// These two are as in [`Analysis`].
    pub tokens: String,
    pub links: Vec<(usize, usize)>,
}

/// A clone is cheap, and shares all that it does not change.
#[derive(Clone)]
pub(crate) struct Learned {
    pub text: LearnedText,
    pub lm: CacheModel,
    pub lm_revision: Revision,
    /// By the [`line_key`] of their sources.
    lines: SnapshotMap<Arc<str>, Arc<LearnedLine>>,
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
        }
    }

    /// The translation that was last learned for `line`.
    pub fn line(&self, line: &str) -> Option<&Arc<LearnedLine>> {
        self.lines.get(line_key(line).as_str())
    }

    /// Adds pairs that have been analyzed with `grammar`, from the oldest to the newest.
    pub fn add(&mut self, grammar: &Grammar, records: &[Record]) {
        let mut pairs = Vec::new();
        for record in records {
            let Some(Analysis { tokens, links, sentences, .. }) = &record.analysis else {
                continue;
            };
            pairs.extend(sentences.iter().filter_map(SentencePair::new));
            if !record.from_pivot {
                let (text, tokens, links) = (record.target.clone(), tokens.clone(), links.clone());
                self.lines.insert(
                    line_key(&record.source).into(),
                    LearnedLine { text, tokens, links }.into(),
                );
            }
        }
        let Self { text, lm, .. } = self;
        let mut add_rules = || {
            let add = |pair: &SentencePair| text.add(grammar, pair.text(), pair.links.clone());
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
}

impl<'a> SentencePair<'a> {
    fn new(sentences: &'a Sentences) -> Option<Self> {
        let [source, target] =
            [&sentences.source, &sentences.target].map(|it| words(it).collect_vec());
        let is_within = |link: &Link| {
            usize::from(link.source) < source.len() && usize::from(link.target) < target.len()
        };
        let links = sentences.links.iter().map(|&(source, target)| Link { source, target });
        let links = links.filter(is_within).sorted().dedup().collect();
        Some(Self { source, target, links }).filter(|pair| pair.text().is_learnable())
    }

    fn text(&self) -> PairText<'_> {
        PairText { source: &self.source, target: &self.target }
    }
}
