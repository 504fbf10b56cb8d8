//! Counts and scores the rules of one phrase, or those of one word that have an inner gap. The
//! table is built with the same code that extracts rules on demand, so a side has the same rules
//! wherever it is kept.
//!
//! The features are those of a full table, but for p(f|e). Its denominator there is the count of all
//! rules with the target side. Here it is the number of occurrences of the target words, and the
//! numerator is the number of those in which they translate the source side.

use hiero_corpus::WordId;
use serde::{Deserialize, Serialize};

use super::corpus::{CorpusPair, IndexedCorpus};
use super::settings::IndexSettings;
use super::suffix_array::{PhraseRange, SuffixArray};
use super::target_counts::TargetCounts;
use crate::features::{RuleStatistics, rule_features};
use crate::lexical_rows::LexicalRows;
use crate::occurrences::OccurrenceRules;
use crate::per_side::PerSide;
use crate::phrase_pairs::Span;
use crate::rule::CompactRule;
use crate::settings::ExtractSettings;
use crate::table::EncodedRules;
use crate::tally::{CountedRule, Occurrence, Tally};

/// The settings with which an index was built, and with which it extracts.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Extracting {
    pub rules: ExtractSettings,
    pub index: IndexSettings,
    /// The number of word alignments of the corpus.
    pub alignment_count: usize,
}

/// All that rules are extracted from.
#[derive(Clone, Copy)]
pub(crate) struct Index<'a> {
    pub settings: Extracting,
    pub corpus: IndexedCorpus<'a>,
    pub suffixes: SuffixArray<'a>,
    pub target_counts: TargetCounts<'a>,
    pub lexicon: LexicalRows<'a>,
}

impl Index<'_> {
    #[inline]
    pub fn is_rare(&self, phrase: PhraseRange) -> bool {
        phrase.occurrences() <= self.settings.index.max_rare_occurrences
    }
}

/// The buffers with which one thread extracts.
#[derive(Default)]
pub(crate) struct Extractor {
    finder: OccurrenceRules,
    tally: Tally,
}

impl Extractor {
    /// Lends its buffers, for extracting from other text.
    pub fn buffers(&mut self) -> (&mut OccurrenceRules, &mut Tally) {
        (&mut self.finder, &mut self.tally)
    }

    /// Adds to `out` the sides whose words are `phrase`, with or without gaps at its edges.
    pub fn contiguous(&mut self, index: &Index, phrase: PhraseRange, out: &mut EncodedRules) {
        let Extracting { rules, index: IndexSettings { phrase_sample, .. }, .. } = index.settings;
        let scale = self.count(index, phrase, phrase_sample, |finder, pair, start| {
            let words = Span { start, end: start + phrase.length };
            match usize::from(words.end) <= pair.words.source.len() {
                true => finder.find_contiguous(words, rules.max_gaps),
                false => finder.found.clear(),
            }
        });
        let counted = self.tally.sorted(|key, tally| rules.keeps(key, tally.orientations.total()));
        encode(index, &counted, scale, out);
    }

    /// Adds to `out` the sides with an inner gap whose rarest word is `word`. `word_counts` are
    /// those of the source text.
    pub fn with_inner_gaps(
        &mut self,
        index: &Index,
        word: WordId,
        word_counts: &[u32],
        out: &mut EncodedRules,
    ) {
        let Extracting { rules, index: settings, .. } = index.settings;
        let min_occurrences = settings.min_inner_gap_occurrences;
        let occurrences = index.suffixes.of_word(word);
        let Some(occurrences) = occurrences.filter(|it| it.occurrences() >= min_occurrences) else {
            return;
        };
        let scale = self.count(index, occurrences, settings.word_sample, |finder, pair, anchor| {
            // A rule that has the word twice is counted at the first of them.
            let rank = |position: u8| {
                let word = pair.words.source[usize::from(position)];
                (word_counts[word.index()], word, position)
            };
            let anchor_rank = rank(anchor);
            finder.find_with_inner_gap(anchor, |other| rank(other) > anchor_rank, rules.max_gaps)
        });
        let counted = self.tally.sorted(|key, tally| {
            tally.occurrences as usize >= min_occurrences
                && rules.keeps(key, tally.orientations.total())
        });
        encode(index, &counted, scale, out);
    }

    /// Tallies what `find` finds at up to `sample` occurrences of `phrase`, under each alignment.
    /// Returns the number of occurrences that each of those stands for.
    fn count(
        &mut self,
        index: &Index,
        phrase: PhraseRange,
        sample: usize,
        find: impl Fn(&mut OccurrenceRules, &CorpusPair, u8),
    ) -> f64 {
        let positions = index.suffixes.positions(phrase);
        let size = positions.len().min(sample);
        // The suffixes are sorted by the words that follow, so even steps take each of those
        // contexts in proportion.
        let sampled = (0..size).map(|nth| positions[nth * positions.len() / size]);
        // All pairs are found first, so that their cache misses overlap.
        let pairs: Vec<_> = sampled.filter_map(|position| index.corpus.pair_at(position)).collect();
        self.tally.clear();
        for ((pair, start), id) in pairs.into_iter().zip(0..) {
            let CorpusPair { words, target_offset, .. } = pair;
            let mut previous = None;
            for links in pair.alignments() {
                if previous.replace(links) != Some(links) {
                    let lengths = words.map(|words| words.len() as u8);
                    self.finder.pair.load(lengths.source, lengths.target, links.iter().copied());
                    find(&mut self.finder, &pair, start);
                }
                self.tally.add(&self.finder, Occurrence { words, id, target_offset, weight: 1 });
            }
        }
        positions.len() as f64 / size.max(1) as f64
    }
}

/// Scores the best `rules` of each side, and adds them to `out`. Each occurrence that they were
/// counted from stands for `scale` occurrences.
fn encode(index: &Index, rules: &[CountedRule], scale: f64, out: &mut EncodedRules) {
    let Extracting { index: settings, alignment_count, .. } = index.settings;
    let alignment_count = alignment_count.max(1);
    for side in rules.chunk_by(|a, b| a.key.source == b.key.source) {
        let best = &side[..side.len().min(settings.max_rules_per_side)];
        out.begin_side(side[0].key.source, best.len());
        for CountedRule { key, tally, source_total } in best {
            // One occurrence is no evidence of more outside the sample: most rules that a sample has
            // once are in the whole text once.
            let occurrences = f64::from(tally.occurrences);
            let in_corpus = f64::from(tally.placements) / alignment_count as f64
                * (1.0 + (occurrences - 1.0) * scale)
                / occurrences;
            let target_count = f64::from(index.target_counts.of(tally.target_words.clone()));
            let statistics = RuleStatistics {
                relative_frequencies: PerSide {
                    source: tally.count as f64 / *source_total as f64,
                    target: (in_corpus / target_count).min(1.0),
                },
                mean_occurrences: tally.orientations.total() as f32 / alignment_count as f32,
            };
            let features = rule_features(key, &statistics, &index.lexicon);
            let (count, orientations) = (tally.count, tally.orientations);
            out.push(&CompactRule::new(key, count, orientations, features, alignment_count));
        }
    }
}
